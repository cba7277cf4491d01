#include "capabilities.h"

#include <linux/capability.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define BIT(capability) (UINT64_C(1) << (capability))

/* /proc/TID/stack and /proc/TID/map_files demand CAP_SYS_ADMIN. */
#define FOR_TASK_FILES (BIT(CAP_SYS_PTRACE) | BIT(CAP_DAC_READ_SEARCH) | BIT(CAP_SYS_ADMIN))

/* CAP_SYSLOG shows the addresses in /proc/kallsyms. */
#define FOR_EVENTS                                                                                 \
    (BIT(CAP_PERFMON) | BIT(CAP_BPF) | BIT(CAP_IPC_LOCK) | BIT(CAP_SYS_NICE) | BIT(CAP_SYSLOG))

static bool keep(uint64_t wanted)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct halves[_LINUX_CAPABILITY_U32S_3] = {0};
    /* Without this, root would get all of them back by running a program. */
    if (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) < 0 || syscall(SYS_capget, &header, halves) < 0)
        return false;
    uint64_t held = (uint64_t)halves[1].permitted << 32 | halves[0].permitted;

    /* Without CAP_SYS_PTRACE, as in a container, looking into a process takes all that it has. */
    if (!(held & BIT(CAP_SYS_PTRACE)))
        return true;
    if (!(held & BIT(CAP_DAC_READ_SEARCH)))
        wanted |= BIT(CAP_DAC_OVERRIDE);
    for (int i = 0; i < _LINUX_CAPABILITY_U32S_3; i++) {
        uint32_t kept = (uint32_t)((held & wanted) >> (32 * i));
        halves[i] = (struct __user_cap_data_struct){.effective = kept, .permitted = kept};
    }
    return syscall(SYS_capset, &header, halves) == 0;
}

bool capabilities_keep_for_events(void)
{
    return keep(FOR_EVENTS | FOR_TASK_FILES);
}

bool capabilities_keep_none(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct halves[_LINUX_CAPABILITY_U32S_3] = {0};
    return syscall(SYS_capset, &header, halves) == 0;
}

bool capabilities_keep_for_task_files(void)
{
    return keep(FOR_TASK_FILES);
}
