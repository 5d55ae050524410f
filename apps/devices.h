#ifndef HEDDLE_APPS_DEVICES_H
#define HEDDLE_APPS_DEVICES_H

/* `heddle devices`. Returns the exit code. */
int devices_command(int argc, char **argv);

#endif
