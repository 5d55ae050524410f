/* Turning the observers on and off. */
#include "observer.h"

#include "model.h"
#include "reports.h"
#include "trace/log.h"

static hd_status read_check_setting(bool *asked) {
    const char *const text = setting("HEDDLE_CHECK");
    *asked = text && strcmp(text, "1") == 0;
    if (!text || *asked || strcmp(text, "0") == 0) return HD_OK;
    return error_set(HD_ERR_INVALID, "HEDDLE_CHECK is \"%.100s\"; it takes 1 for on or 0 for off", text);
}

hd_status observer_create(hd_team *team) {
    const hd_config *const config = &team->config;
    bool prints = false;
    const hd_status status = read_check_setting(&prints);
    if (status) return status;
    const bool checks = prints || config->flags & HD_CHECK;
    const bool traces =
        config->flags & HD_TRACE || (config->trace && *config->trace) || setting("HEDDLE_TRACE");
    if (!checks && !traces && !config->model) return HD_OK;
    observer *const self = team->observer = calloc(1, sizeof *self);
    if (!self) return error_no_memory();
    sources_listen(true);
    if (checks) self->reports = reports_create(prints);
    if (checks && !self->reports) return error_no_memory();
    return traces ? log_create(config, &self->log) : HD_OK;
}

void observer_destroy(hd_team *team) {
    observer *const self = team->observer;
    if (!self) return;
    if (self->log && self->numbered) log_save(team);
    sources_listen(false);
    log_destroy(self->log);
    reports_destroy(self->reports);
    shadow_destroy(&self->addresses);
    free(self->edges.at);
    free(self->to_search.at);
    free(self->claims.at);
    free(self->meetings.at);
    free(self->call_edges.at);
    free(self->latest.at);
    free(self->host_knows.at);
    free(self->idle_strands.at);
    free(self);
    team->observer = NULL;
}

hd_status observer_leave(hd_team *team, hd_status status) {
    source_forget();
    if (status == HD_BUSY && team->model) model_step(team); /* or a loop that polls would never end */
    /* After an error a program may well exit without destroying anything. */
    const bool saves =
        status >= HD_ERR_INVALID && team->observer->log && log_is_news(team->observer->log, status);
    team_unlock(team);
    if (saves) log_save(team);
    return status;
}
