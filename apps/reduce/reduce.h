#ifndef HEDDLE_APPS_REDUCE_H
#define HEDDLE_APPS_REDUCE_H

/* `heddle run reduce`. argv[0] is "reduce". Returns the exit code. */
int reduce_command(int argc, char **argv);

#endif
