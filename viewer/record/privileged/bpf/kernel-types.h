/* The members of the kernel's structures that we read. libbpf finds them in the running kernel. */
#pragma once

#include <linux/types.h>

/* NOLINTBEGIN(bugprone-reserved-identifier) */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct ns_common {
    unsigned inum;
};

struct pid_namespace {
    struct ns_common ns;
};

struct upid {
    int nr;
    struct pid_namespace *ns;
};

struct pid {
    unsigned level;
    struct upid numbers[1];
};

struct signal_struct {
    struct pid *pids[2];
};

struct mm_struct {
    unsigned long start_code, end_code, start_stack;
};

struct thread_info {
    __u32 cpu;
};

struct thread_struct {
    unsigned long fsbase;
};

struct super_block {
    unsigned long s_magic;
};

struct inode {
    unsigned long i_ino;
};

struct qstr {
    __u64 hash_len;
    const unsigned char *name;
};

struct hlist_bl_node {
    struct hlist_bl_node **pprev;
};

struct dentry {
    struct hlist_bl_node d_hash;
    struct dentry *d_parent;
    struct qstr d_name;
    struct super_block *d_sb;
};

struct vfsmount {
    struct dentry *mnt_root;
};

struct mount {
    struct mount *mnt_parent;
    struct dentry *mnt_mountpoint;
    struct vfsmount mnt;
};

struct path {
    struct vfsmount *mnt;
    struct dentry *dentry;
};

struct file {
    const struct file_operations *f_op;
    struct inode *f_inode;
    struct path f_path;
};

struct fdtable {
    unsigned max_fds;
    struct file **fd;
};

struct files_struct {
    struct fdtable *fdt;
};

struct task_struct {
    struct thread_info thread_info;
    void *stack;
    unsigned flags;
    int prio, exit_state, pid, tgid;
    char comm[16];
    struct mm_struct *mm;
    struct files_struct *files;
    struct signal_struct *signal;
    struct thread_struct thread;
};

struct linux_binprm {
    unsigned secureexec : 1;
    unsigned interp_flags;
};

struct gendisk {
    int major, first_minor;
};

struct request_queue {
    struct gendisk *disk;
};

struct request {
    struct request_queue *q;
    __u32 cmd_flags;
    unsigned __data_len;
    __u64 __sector;
};

struct block_device {
    __u32 bd_dev;
};

struct bvec_iter {
    __u64 bi_sector;
    unsigned bi_size;
};

struct bio {
    struct block_device *bi_bdev;
    __u32 bi_opf;
    struct bvec_iter bi_iter;
};

#pragma clang attribute pop
/* NOLINTEND(bugprone-reserved-identifier) */

/* x86-64's pt_regs, whose layout is part of the kernel's interface. */
typedef struct {
    __u64 r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di, orig_ax, ip;
    __u16 cs;
    __u64 flags, sp;
} Registers;

/* These are macros in the kernel, and have had their values since long before eBPF's CO-RE. */
enum {
    USER_CODE_SEGMENT = 0x33, /* of 64-bit code */
    PF_EXITING = 4,
    PF_KTHREAD = 0x200000,
    PIDTYPE_TGID = 1,
    MOST_PID_LEVELS = 32,
    ENFORCE_NONDUMP = 1,
    OPERATION_MASK = 0xff,
    OPERATION_READ = 0,
    OPERATION_WRITE = 1,
    MINOR_BITS = 20,
    SECTOR_BITS = 9,
    STATE_INTERRUPTIBLE = 1,
    STATE_UNINTERRUPTIBLE = 2,
    STATES_REPORTED = 0x7f,
    STATE_IDLE = 0x402,
    STATE_IDLE_REPORTED = 0x80,
    STATE_PREEMPTED = 0x100,
    STATES_HIDDEN = 0x9000, /* frozen, or at a real-time lock */
};
