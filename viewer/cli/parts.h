/* Finds cvviz's other files: in the build tree, or in an installation, even one that was moved. */
#pragma once

typedef enum { PART_PLUGIN, PART_HELPER, PART_MODULE, PART_OPENMP, PART_NVTX } Part;

/* An absolute path, which the caller frees. For a missing file, where it was configured to be. */
char *parts_find(Part part);
