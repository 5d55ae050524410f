#ifndef HEDDLE_APPS_JACOBI_H
#define HEDDLE_APPS_JACOBI_H

/* `heddle run jacobi`. argv[0] is "jacobi". Returns the exit code. */
int jacobi_command(int argc, char **argv);

#endif
