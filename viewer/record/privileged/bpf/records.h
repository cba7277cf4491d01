/*
 * What the eBPF programs and the recorder share: the records in the perf buffers, and the table of
 * unwinding rules. A record is the raw part of a perf sample, and begins with perf's own size.
 */
#pragma once

#include <linux/types.h>

enum {
    MOST_KERNEL_FRAMES = 64,
    MOST_WALKED_FRAMES = 512,
    MOST_CHAINED_FRAMES = 128,
    MOST_INLINE_FRAMES = 48, /* a deeper stack goes to the stack buffer */
    MOST_COPIED_BYTES = 56 << 10,
    COPIED_REGISTERS = 17,
    NAME_SIZE = 16,
    CALL_REGISTERS = 5,
};

enum {
    HAS_CALL = 1,       /* a TracedCall and a TracedStack follow a switch or a transfer */
    HAS_STACK = 2,      /* a TracedStack follows */
    HAS_COMPANION = 4,  /* its user stack is a record of its own, in the stack buffer */
    HAS_COPY = 8,       /* the stack's words are followed by the registers and a copy */
    IS_MEMBER = 16,     /* the running task is the program's, and its memory may be read */
    IS_RESTRICTED = 32, /* with this exec, it has stopped being that */
    IS_IN_KERNEL = 64,  /* of a sample */
    MAY_BE_TASK = 128,  /* of a waking: only its chain tells whether it is an interrupt's */
};

typedef struct {
    __u32 size;
    __u16 source; /* a SourceId */
    __u16 flags;
} TracedHead;

typedef struct {
    TracedHead head;
    char prev_comm[NAME_SIZE], next_comm[NAME_SIZE];
    __s32 prev_pid, next_pid;
    __s16 prev_prio, next_prio;
    __s32 prev_state;
} TracedSwitch;

/* For a waking, a wake-up, an exec, a sample, and a stack that has a record of its own. */
typedef struct {
    TracedHead head;
    char comm[NAME_SIZE];
    __s32 pid, other_pid; /* the waker, or the id before the exec */
    __s32 prio, target_cpu;
} TracedTask;

typedef struct {
    TracedHead head;
    __u64 sector;
    __u32 dev, nr_sector;
    char rwbs[8];
} TracedBlock;

typedef enum {
    PATH_CUT,
    PATH_AT_ROOT,
    PATH_WITHOUT_ROOT, /* as of a pipe, a socket or a file in memory */
} PathEnding;

enum { FILE_NAME_ROOM = 4096 };

/* The parts of its path follow as strings, the last part first. */
typedef struct {
    TracedHead head;
    __u64 identity, inode;
    __u32 file_system; /* its magic number */
    __u16 size;        /* of the parts */
    __u8 ending, is_unlinked;
} TracedFile;

typedef struct {
    __s32 number; /* -1 outside a system call */
    __u32 condition_words;
    __u64 arguments[CALL_REGISTERS];
    __u64 first_entry[2]; /* of the list that the first argument points to */
    __u64 file;           /* the identity of its descriptor's file, or 0 */
} TracedCall;

typedef enum {
    WALK_NONE, /* the task has no user stack */
    WALK_WHOLE,
    WALK_CHAINED, /* the callers are on another stack, and are given by their frame pointers */
    WALK_MISSED,  /* a rule is not in the table, or the frames are not where it says */
    WALK_TOO_DEEP,
} WalkEnding;

/*
 * Its words are the kernel's chain, the frames that were walked, and the return addresses that
 * frame pointers lead to. A frame has its rule's label above its address.
 */
typedef struct {
    __u64 hash;  /* of the last two */
    __u64 space; /* for rule_key() */
    __u16 kernel_count, frame_count, chained_count, ending;
    __u32 copy_size, copy_room;
} TracedStack;

enum { ADDRESS_BITS = 48 };

typedef enum {
    RULE_BY_STACK_POINTER = 1,
    RULE_BY_FRAME_POINTER,
    RULE_ENDS,
    RULE_ENDS_WITHOUT_FRAME_POINTER, /* if that register is 0 */
    RULE_CHANGES_STACK,
} WalkRuleKind;

/* A label has the kind, whether the return address must be checked, and a digest of the code. */
enum { LABEL_KIND = 7, LABEL_CHECKED = 8, LABEL_DIGEST_SHIFT = 4 };

/* In words: the frame's top from the register, and the two slots from that top. */
typedef union {
    struct {
        __u16 label, top;
        __s16 return_slot, frame_pointer_slot; /* the second is 0 if that register is unchanged */
    };
    __u64 bits;
} WalkRule;

/* `check` is the key XOR the rule, so an entry that is read while it is written matches no key. */
typedef struct {
    __u64 check, rule;
} RuleEntry;

enum { RULE_WAYS = 4, RULE_SET_BITS = 15, RULE_SETS = 1 << RULE_SET_BITS };

typedef struct {
    RuleEntry ways[RULE_WAYS];
} RuleSet;

static inline __u64 hash_add(__u64 hash, __u64 word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 32;
}

static inline __u64 rule_key(__u64 space, __u64 address, int is_return)
{
    return hash_add(space, address * 2 + (is_return != 0));
}

static inline __u32 rule_set_of(__u64 key)
{
    return key >> (64 - RULE_SET_BITS);
}

/* The helper alone writes these, by process id in its own PID namespace. */
typedef enum {
    MEMBERSHIP_NONE,
    MEMBERSHIP_FULL,
    MEMBERSHIP_RESTRICTED, /* only the kernel's side of its waits is taken */
    MEMBERSHIP_LAUNCHER,   /* the recorder, whose children are pending */
    MEMBERSHIP_PENDING,    /* full from its exec on */
} Membership;

enum { MOST_PIDS = 1 << 22, PIDS_AN_ENTRY = 8 };

typedef struct {
    __u32 pid_namespace; /* the helper's inode, or 0 in the initial one */
    __u32 is_for_machine;
    __u32 wait_copy, sample_copy; /* in bytes */
    __u32 uses_rings, ring_size;
} TracerSettings;

/* The page before a ring. Its positions are where a perf buffer has them. */
typedef struct {
    __u64 is_on;
    __u64 lost; /* since the last record that said so */
    __u64 rung; /* the head when the recorder was last woken */
    __u64 unused[125];
    __u64 head, tail;
    __u64 rest[382];
} RingControl;
