/*
 * Plays the recorder to cvviz-privileged, which it starts, and prints the helper's pid. A line of
 * input is a request, "NAME TID [FROM TO]" or a type's number. A line of output is yes or no.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "viewer/record/privileged/protocol.h"

static const struct {
    const char *name;
    uint32_t type, file;
} requests[] = {
    {"open", REQUEST_OPEN, 0},
    {"follow", REQUEST_FOLLOW, 0},
    {"confine", REQUEST_CONFINE, 0},
    {"syscall", REQUEST_PEEK, TASK_SYSTEM_CALL},
    {"stack", REQUEST_PEEK, TASK_KERNEL_STACK},
    {"descriptor", REQUEST_PEEK, TASK_DESCRIPTOR},
    {"maps", REQUEST_PEEK, TASK_MAPS},
    {"memory", REQUEST_PEEK, TASK_MEMORY},
    {"mapped", REQUEST_PEEK, TASK_MAPPED_FILE},
    {"unknown-file", REQUEST_PEEK, TASK_FILES},
};

static Request parse(char *line)
{
    char *rest = line + strcspn(line, " \n");
    *rest++ = '\0';
    Request request = {.version = PROTOCOL_VERSION, .type = (uint32_t)strtoul(line, NULL, 10)};
    request.task.tid = (int32_t)strtol(rest, &rest, 10);
    request.task.from = strtoull(rest, &rest, 16);
    request.task.to = strtoull(rest, &rest, 16);
    for (size_t i = 0; i < sizeof requests / sizeof *requests; i++) {
        if (strcmp(line, requests[i].name) == 0) {
            request.type = requests[i].type;
            request.task.file = requests[i].file;
        }
    }
    return request;
}

int main(int argc, char **argv)
{
    int ends[2];
    if (argc != 2 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return 2;
    pid_t helper = fork();
    if (helper == 0) {
        dup2(ends[1], STDIN_FILENO);
        execv(argv[1], argv + 1);
        _exit(2);
    }
    close(ends[1]);
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("%d\n", helper);
    for (char line[200]; fgets(line, sizeof line, stdin);) {
        Request request = parse(line);
        Reply reply;
        if (send(ends[0], &request, sizeof request, 0) < 0 ||
            recv(ends[0], &reply, sizeof reply, 0) <= 0)
            return 1;
        puts(reply.type == REPLY_REFUSED || reply.type == REPLY_FAILED ? "no" : "yes");
    }
    close(ends[0]);
    int status;
    return waitpid(helper, &status, 0) != helper || status != 0;
}
