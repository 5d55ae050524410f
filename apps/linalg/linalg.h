/* `heddle run matmul` and `heddle run cholesky`. argv[0] is the sample's name; they return the exit code. */
#ifndef HEDDLE_LINALG_H
#define HEDDLE_LINALG_H

int matmul_command(int argc, char **argv);
int cholesky_command(int argc, char **argv);

#endif
