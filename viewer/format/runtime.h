/* The runtimes whose own functions have names only if they write a map of their code. */
#pragma once

typedef enum { RUNTIME_NONE, RUNTIME_JAVA, RUNTIME_NODE, RUNTIME_PYTHON, RUNTIMES } Runtime;

/* The runtime that a binary is, by its path or its bare name. */
Runtime runtime_of_binary(const char *path);

/* A sentence on how to start the runtime so that its functions have names. */
const char *runtime_remedy(Runtime runtime);
