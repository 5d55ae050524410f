/* How many kernels the library's own work takes. */
#include "on_double.h"

TEST(a_fill_is_one_launch_however_many_rows_have_gaps) {
    use_machine(t, "pcie", (hd_config){0});
    const hd_shape shape = {sizeof(uint32_t), 100, 6, 8 * sizeof(uint32_t), {0}};
    const hd_data data = new_data(t, (hd_data_desc){.shape = shape});
    const size_t before = double_calls("cuLaunchKernel");
    OK(hd_fill(t->rt, data, &(uint32_t){7}, sizeof(uint32_t)));
    OK(hd_wait(t->rt));
    assert_int_equal(double_calls("cuLaunchKernel") - before, 1);
    leave_machine(t);
}
