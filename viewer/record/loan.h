/* Root's directories, lent to the user who runs LTTng. */
#pragma once

/* Makes all in and below `directory` ours again. The borrower cannot steer it anywhere else. */
void loan_take_back(const char *directory);
