/* Directories that root has lent to the user who runs LTTng, who cannot steer these elsewhere. */
#pragma once

/* Makes all in and below `directory` ours again. */
void loan_take_back(const char *directory);

/* Removes `directory` with all that is in it. */
void loan_remove(const char *directory);
