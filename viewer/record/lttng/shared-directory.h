/* Directories that root has lent to the user who runs LTTng, who cannot steer these elsewhere. */
#pragma once

/* Makes all in and below `directory` ours again. */
void shared_directory_take_back(const char *directory);

/* Removes `directory` with all that is in it. */
void shared_directory_remove(const char *directory);
