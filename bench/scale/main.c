/* Runs each trial in a process of its own. docs/benchmarks.md gives the method. */
#include <stdio.h>
#include <unistd.h>

#include "scale.h"

static const struct {
    const char *name;
    void (*run)(void);
} trials[] = {
    {"in order", time_reads_in_order},
    {"by priority", time_reads_by_priority},
    {"by correlation id", time_reads_by_correlation_id},
    {"in order with ids", time_reads_past_correlation_ids},
    {"attaching", time_attaching},
    {"crowd", attach_a_crowd},
    {"backlog", carry_a_backlog},
    {"recovery", time_recovery},
    {"steady", keep_steady},
};

int main(int argc, char **argv)
{
    read_settings(argc, argv);
    for (size_t i = 0; i < COUNT(trials); i++) {
        if (!is_wanted("scale", trials[i].name))
            continue;
        fprintf(stderr, "scale: %s\n", trials[i].name);
        if (fork_child() == 0) {
            trials[i].run();
            _exit(0);
        }
        await_children(1, trials[i].name);
    }
    return 0;
}
