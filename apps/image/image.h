#ifndef HEDDLE_APPS_IMAGE_H
#define HEDDLE_APPS_IMAGE_H

/* `heddle run image`. Returns the exit code. */
int image_command(int argc, char **argv);

#endif
