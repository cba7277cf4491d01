/*
 * Says which file a descriptor stands for. A wait carries a number for it, and its name is sent
 * when the number is new, and ten times a second after that. So it holds however soon the
 * descriptor is closed, and no other system call needs watching.
 */
#pragma once

#include "output.h"

enum {
    NAMED_FILES = 1 << 12,
    NAME_PERIOD_NS = 100000000,
    FILE_ROOM = 512,
    LONGEST_PART = 256,
    MOST_PARTS = 128
};

typedef struct {
    __u64 identity, time;
} NamedFile;

typedef struct {
    __u64 dentry, mount, size;
    __u8 file[FILE_ROOM] __attribute__((aligned(WORD)));
    TracedFile record;
    char parts[FILE_NAME_ROOM + LONGEST_PART];
} Naming;

/* A switch can come in the middle of a transfer's program, so each has its own. */
typedef enum { FOR_SWITCH, FOR_TRANSFER, NAMINGS } NamingUse;

MAP(named_files, BPF_MAP_TYPE_ARRAY, NAMED_FILES, NamedFile);
MAP(namings, BPF_MAP_TYPE_PERCPU_ARRAY, NAMINGS, Naming);

/* NOLINTBEGIN(performance-no-int-to-ptr) */
#define OF_FILE(naming, member)                                                                    \
    (*(__u64 *)((naming)->file + (__builtin_preserve_field_info(((struct file *)0)->member,        \
                                                                BPF_FIELD_BYTE_OFFSET) &           \
                                  (FILE_ROOM - WORD))))

INLINE bool add_part(Naming *naming, struct dentry *dentry)
{
    __u64 at = naming->size;
    long size = at < FILE_NAME_ROOM ? bpf_probe_read_kernel_str(naming->parts + at, LONGEST_PART,
                                                                BPF_CORE_READ(dentry, d_name.name))
                                    : 0;
    naming->size += size > 0 ? size : 0;
    return size > 0;
}

/* One step towards the root, as the kernel's d_path() takes it. Returns 1 to stop. */
static long climb(__attribute__((unused)) __u32 index, Naming **shared)
{
    Naming *naming = *shared;
    struct dentry *dentry = (struct dentry *)naming->dentry,
                  *parent = BPF_CORE_READ(dentry, d_parent);
    struct mount *mount = (struct mount *)naming->mount;
    if (dentry == BPF_CORE_READ(mount, mnt.mnt_root)) {
        naming->dentry = (__u64)BPF_CORE_READ(mount, mnt_mountpoint);
        naming->mount = (__u64)BPF_CORE_READ(mount, mnt_parent);
        naming->record.ending = naming->mount == (__u64)mount ? PATH_AT_ROOT : PATH_CUT;
    } else if (add_part(naming, dentry)) {
        naming->dentry = (__u64)parent;
        naming->record.ending = parent == dentry ? PATH_WITHOUT_ROOT : PATH_CUT;
    } else {
        return 1;
    }
    return naming->record.ending != PATH_CUT;
}

INLINE long send_name(void *context, Naming *naming)
{
    struct dentry *dentry = (struct dentry *)OF_FILE(naming, f_path.dentry);
    naming->record.head = (TracedHead){.source = SOURCE_FILE};
    naming->record.file_system = BPF_CORE_READ(dentry, d_sb, s_magic);
    naming->record.is_unlinked = !BPF_CORE_READ(dentry, d_hash.pprev);
    naming->record.ending = PATH_CUT;
    naming->dentry = (__u64)dentry;
    naming->mount = OF_FILE(naming, f_path.mnt) -
                    __builtin_preserve_field_info(((struct mount *)0)->mnt, BPF_FIELD_BYTE_OFFSET);
    naming->size = 0;
    bpf_loop(MOST_PARTS, climb, &naming, 0);
    naming->record.size = naming->size;
    __u64 size = sizeof naming->record - sizeof naming->record.head.size + naming->size;
    barrier_var(size);
    return size <= sizeof naming->record - sizeof naming->record.head.size + sizeof naming->parts
               ? bpf_perf_event_output(context, &state_buffers, BPF_F_CURRENT_CPU,
                                       &naming->record.head.source, size)
               : -1;
}

/*
 * 0 if `fd` is no open descriptor. Addresses are used again, so the inode and the name count too.
 */
INLINE __u64 identify_file(void *context, const struct task_struct *task, __u64 fd, NamingUse use,
                           __u64 *time)
{
    Naming *naming = get_entry(&namings, use);
    const struct fdtable *table = task->files->fdt;
    __u64 size = bpf_core_type_size(struct file);
    if (!naming || fd >= table->max_fds)
        return 0;
    /* What has been in a map is a number to the verifier. */
    *(volatile __u64 *)&naming->size = (__u64)table->fd;
    if (bpf_probe_read_kernel(&naming->dentry, WORD,
                              (void *)(*(volatile __u64 *)&naming->size + fd * WORD)) ||
        !naming->dentry ||
        bpf_probe_read_kernel(naming->file, size < FILE_ROOM ? size : FILE_ROOM,
                              (void *)naming->dentry))
        return 0;
    struct inode *inode = (struct inode *)OF_FILE(naming, f_inode);
    struct dentry *dentry = (struct dentry *)OF_FILE(naming, f_path.dentry);
    naming->record.inode = BPF_CORE_READ(inode, i_ino);
    __u64 identity = hash_add(hash_add(hash_add(OF_FILE(naming, f_op), OF_FILE(naming, f_path.mnt)),
                                       naming->record.inode),
                              BPF_CORE_READ(dentry, d_name.hash_len));
    naming->record.identity = identity;
    NamedFile *named = get_entry(&named_files, identity % NAMED_FILES);
    if (named && (named->identity != identity || (__s64)(*time - named->time) > NAME_PERIOD_NS) &&
        send_name(context, naming) == 0) {
        *time = bpf_ktime_get_ns(); /* what uses the name comes after it */
        *named = (NamedFile){identity, *time};
    }
    return identity;
}
/* NOLINTEND(performance-no-int-to-ptr) */
