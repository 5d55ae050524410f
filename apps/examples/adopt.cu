// A C++ CUDA program that keeps its own streams, device memory and cuFFT plans, and hands one part to Heddle.
//
//     nvcc adopt.cu $(pkg-config --cflags --libs heddle) -lcufft -o adopt
//     ./adopt cuda:0/4
//
// Each frame of many channels is uploaded and transformed on one stream, and transformed back and downloaded
// on another. In between, Heddle's tasks cut off the high frequencies and bring the frame to unit power, on
// whichever devices there are. Events order the three, and the host synchronises only after the last frame.
// Only class Leveller calls Heddle.
#include <heddle/cuda.h>

#include <cufft.h>

#include <array>
#include <cmath>
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

constexpr int FRAMES = 6, CHANNELS = 64, SAMPLES = 4096, BINS = SAMPLES / 2 + 1, CUTOFF = 500;
constexpr size_t FRAME_SAMPLES = size_t{CHANNELS} * SAMPLES, FRAME_BYTES = FRAME_SAMPLES * sizeof(float);

void must(cudaError_t error) {
    if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}
void must(cufftResult result) {
    if (result != CUFFT_SUCCESS) throw std::runtime_error("cuFFT error " + std::to_string(result));
}
void must(hd_status status) {
    if (status != HD_OK) throw std::runtime_error(hd_last_error());
}

// ---- The part that Heddle runs: one block for each channel of a bank ----

constexpr int BANKS = 4, BANK_CHANNELS = CHANNELS / BANKS, THREADS = 128;

// Adds these channels' share of the frame's mean square, from the bins that will be kept.
__global__ void measure(const cufftComplex *bank, float *power) {
    const cufftComplex *bins = bank + blockIdx.x * BINS;
    float sum = 0;
    for (unsigned k = threadIdx.x; k < CUTOFF; k += blockDim.x)
        sum += (k == 0 ? 1.0F : 2.0F) * (bins[k].x * bins[k].x + bins[k].y * bins[k].y);
    atomicAdd(power, sum / SAMPLES / SAMPLES / CHANNELS);
}

__global__ void level(cufftComplex *bank, const float *power) {
    cufftComplex *bins = bank + blockIdx.x * BINS;
    const float gain = *power > 0 ? rsqrtf(*power) / SAMPLES : 0; // cuFFT does not normalise
    for (unsigned k = threadIdx.x; k < BINS; k += blockDim.x)
        bins[k] = k < CUTOFF ? cufftComplex{gain * bins[k].x, gain * bins[k].y} : cufftComplex{0, 0};
}

template <auto KERNEL> int body(const hd_call *call) {
    KERNEL<<<BANK_CHANNELS, THREADS, 0, hd_cuda_stream(call)>>>(static_cast<cufftComplex *>(hd_ptr(call, 0)),
                                                                static_cast<float *>(hd_ptr(call, 1)));
    return cudaGetLastError();
}

// Borrows the program's spectra, which must outlive it, as one datum for each bank of channels.
class Leveller {
  public:
    Leveller(const char *devices, cufftComplex *spectra) {
        hd_config config{};
        config.devices = devices;
        hd_runtime *made = nullptr;
        must(hd_create(&config, &made));
        rt.reset(made);
        home = device_of_current_gpu();
        hd_data_desc desc{};
        desc.name = "power";
        desc.bytes = sizeof(float);
        must(hd_alloc(rt.get(), &desc, &power));
        for (hd_data &bank : banks) {
            desc.name = "bank";
            desc.host = spectra;
            desc.bytes = sizeof *spectra * BANK_CHANNELS * BINS;
            must(hd_wrap(rt.get(), &desc, &bank));
            spectra += BANK_CHANNELS * BINS;
        }
    }

    // What `enqueue` puts on `stream` may use the spectra: behind the tasks so far, and ahead of later ones.
    template <typename Enqueue> void open(hd_use (*use)(hd_data), cudaStream_t stream, Enqueue enqueue) {
        for (hd_data bank : banks) must(hd_cuda_acquire(rt.get(), use(bank), home, stream, nullptr));
        enqueue();
        for (hd_data bank : banks) must(hd_cuda_release(rt.get(), bank, stream));
    }

    void submit_frame() {
        const float zero = 0;
        must(hd_fill(rt.get(), power, &zero, sizeof zero));
        for (hd_data bank : banks)
            submit("measure", body<measure>, hd_read(bank), hd_reduce(power, hd_builtin(HD_SUM, HD_F32)));
        for (hd_data bank : banks) submit("level", body<level>, hd_rw(bank), hd_read(power));
    }

    // Your own streams cannot tell you that a task has failed.
    void finish() { must(hd_wait(rt.get())); }

  private:
    // Heddle numbers its devices itself. Wrapped memory counts for the first one of its GPU.
    int device_of_current_gpu() {
        int gpu = 0;
        must(cudaGetDevice(&gpu));
        for (int device = 0; device < hd_device_count(rt.get()); device++) {
            hd_device_info info;
            must(hd_team_device(hd_runtime_team(rt.get()), device, &info));
            if (info.gpu == gpu) return device;
        }
        throw std::runtime_error("the devices must include cuda:" + std::to_string(gpu));
    }

    void submit(const char *name, hd_body cuda, hd_use of_bank, hd_use of_power) {
        hd_task_desc task{};
        task.name = name;
        task.cuda = cuda;
        task.uses[0] = of_bank;
        task.uses[1] = of_power;
        must(hd_submit(rt.get(), &task, nullptr));
    }

    std::unique_ptr<hd_runtime, decltype(&hd_destroy)> rt{nullptr, hd_destroy};
    std::array<hd_data, BANKS> banks{};
    hd_data power{};
    int home = 0; // the device on which a bank is the program's own memory
};

// ---- The program as it was ----

template <typename T> using Memory = std::unique_ptr<T[], cudaError_t (*)(void *)>;

template <typename T> Memory<T> on_device(size_t count) {
    T *memory = nullptr;
    must(cudaMalloc(&memory, count * sizeof(T)));
    return {memory, cudaFree};
}

template <typename T> Memory<T> pinned(size_t count) {
    T *memory = nullptr;
    must(cudaMallocHost(&memory, count * sizeof(T)));
    return {memory, cudaFreeHost};
}

// A stream, with a plan and one frame of samples that only it uses.
struct Transform {
    explicit Transform(cufftType type) {
        must(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        must(cufftPlan1d(&plan, SAMPLES, type, CHANNELS));
        must(cufftSetStream(plan, stream));
    }
    ~Transform() {
        cufftDestroy(plan);
        cudaStreamDestroy(stream);
    }
    Memory<float> samples = on_device<float>(FRAME_SAMPLES);
    cudaStream_t stream{};
    cufftHandle plan{};
};

void process(const char *devices, const float *input, float *output) {
    const Transform forward(CUFFT_R2C), inverse(CUFFT_C2R);
    const auto spectra = on_device<cufftComplex>(size_t{CHANNELS} * BINS);
    Leveller leveller(devices, spectra.get());
    for (int frame = 0; frame < FRAMES; frame++, input += FRAME_SAMPLES, output += FRAME_SAMPLES) {
        must(cudaMemcpyAsync(forward.samples.get(), input, FRAME_BYTES, cudaMemcpyDefault, forward.stream));
        leveller.open(hd_write, forward.stream,
                      [&] { must(cufftExecR2C(forward.plan, forward.samples.get(), spectra.get())); });
        leveller.submit_frame();
        // Not hd_read: a complex-to-real transform overwrites its input.
        leveller.open(hd_rw, inverse.stream,
                      [&] { must(cufftExecC2R(inverse.plan, spectra.get(), inverse.samples.get())); });
        must(cudaMemcpyAsync(output, inverse.samples.get(), FRAME_BYTES, cudaMemcpyDefault, inverse.stream));
    }
    must(cudaStreamSynchronize(inverse.stream));
    leveller.finish();
}

// ---- The check: each channel is a low tone and a high one, and only the low one may come out ----

double tone(int bin, int sample) { return std::sin(2 * M_PI * bin * sample / SAMPLES); }

// Fills one frame, and appends what should become of it. Every frame and channel differs.
void make_frame(int frame, float *input, std::vector<double> &expected) {
    const auto amplitude = [frame](int channel) { return 1.0 + frame + (channel + frame) % 5; };
    double power = 0;
    for (int channel = 0; channel < CHANNELS; channel++)
        power += amplitude(channel) * amplitude(channel) / 2 / CHANNELS;
    for (int channel = 0; channel < CHANNELS; channel++)
        for (int sample = 0; sample < SAMPLES; sample++) {
            const double low = amplitude(channel) * tone(1 + frame * CHANNELS + channel, sample);
            *input++ = static_cast<float>(low + 3 * tone(CUTOFF + channel, sample));
            expected.push_back(low / std::sqrt(power));
        }
}

} // namespace

int main(int argc, char **argv) try {
    int gpus = 0;
    if (cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0) {
        std::fputs("adopt: no GPU is usable\n", stderr);
        return 77;
    }
    const auto input = pinned<float>(FRAMES * FRAME_SAMPLES), output = pinned<float>(FRAMES * FRAME_SAMPLES);
    std::vector<double> expected;
    for (int frame = 0; frame < FRAMES; frame++) make_frame(frame, &input[expected.size()], expected);

    process(argc > 1 ? argv[1] : "cuda", input.get(), output.get());

    size_t wrong = 0;
    for (size_t i = 0; i < expected.size(); i++) wrong += !(std::abs(output[i] - expected[i]) < 1e-3);
    std::printf("%d frames of %d channels: %zu of %zu samples are wrong\n", FRAMES, CHANNELS, wrong,
                expected.size());
    return wrong != 0;
} catch (const std::exception &error) {
    std::fprintf(stderr, "adopt: %s\n", error.what());
    return 1;
}
