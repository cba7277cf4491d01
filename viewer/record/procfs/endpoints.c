#include "endpoints.h"

#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "proc.h"
#include "viewer/record/clock.h"

/* A look reads all of the program's descriptors, which a pipe for one short answer is not worth. */
enum { WAITS_BEFORE_A_LOOK = 4, MOST_COUNTED = 1 << 16 };

/* The columns of /proc/net/tcp and its like, and of /proc/net/unix. */
enum { LOCAL = 1, REMOTE = 2, INODE = 9, UNIX_INODE = 6, UNIX_PATH = 7 };

struct Endpoints {
    const Program *program;
    CtfStream *stream;
    GHashTable *waits; /* their count, by name */
};

Endpoints *endpoints_new(const Program *program, CtfStream *stream)
{
    Endpoints *endpoints = g_new(Endpoints, 1);
    *endpoints =
        (Endpoints){program, stream, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return endpoints;
}

void endpoints_free(Endpoints *endpoints)
{
    if (endpoints)
        g_hash_table_unref(endpoints->waits);
    g_free(endpoints);
}

void endpoints_renew(Endpoints *endpoints)
{
    g_hash_table_remove_all(endpoints->waits);
}

/* The set of their names, or NULL if the process may not be read. */
static GHashTable *list_descriptors(gint32 pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fd", pid);
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    if (!directory)
        return NULL;
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const char *number; (number = g_dir_read_name(directory));) {
        g_autofree char *link = g_build_filename(path, number, NULL);
        char *name = g_file_read_link(link, NULL);
        if (name)
            g_hash_table_add(names, name);
    }
    return names;
}

/* Adds the words of each line that has more than `column` of them. */
static void read_table(GPtrArray *rows, gint32 pid, const char *file, guint column)
{
    g_autofree char *text = proc_read_file(pid, file);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autoptr(GStrvBuilder) words = g_strv_builder_new();
        guint count = 0;
        for (char *rest = *line, *word; (word = strtok_r(rest, " ", &rest)); count++)
            g_strv_builder_add(words, word);
        if (count > column)
            g_ptr_array_add(rows, g_strv_builder_end(words));
    }
}

static char *name_socket(const char *inode)
{
    return g_strdup_printf("socket:[%s]", inode);
}

static char *find_tcp_peer(gint32 pid, guint64 inode)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    read_table(rows, pid, "net/tcp", INODE);
    read_table(rows, pid, "net/tcp6", INODE);
    char **own = NULL;
    for (guint i = 0; i < rows->len; i++)
        if (g_ascii_strtoull(((char **)rows->pdata[i])[INODE], NULL, 10) == inode)
            own = rows->pdata[i];
    for (guint i = 0; own && i < rows->len; i++) {
        char **row = rows->pdata[i];
        if (g_str_equal(row[LOCAL], own[REMOTE]) && g_str_equal(row[REMOTE], own[LOCAL]))
            return name_socket(row[INODE]);
    }
    return NULL;
}

/* /proc does not show it, but any user may ask the kernel. */
static char *find_unix_peer(guint64 inode)
{
    struct {
        struct nlmsghdr header;
        struct unix_diag_req body;
    } request = {{.nlmsg_len = sizeof request,
                  .nlmsg_type = SOCK_DIAG_BY_FAMILY,
                  .nlmsg_flags = NLM_F_REQUEST},
                 {.sdiag_family = AF_UNIX,
                  .udiag_states = ~0U,
                  .udiag_ino = (guint32)inode,
                  .udiag_show = UDIAG_SHOW_PEER,
                  .udiag_cookie = {~0U, ~0U}}};
    struct {
        struct nlmsghdr header;
        struct unix_diag_msg body;
        struct rtattr attribute;
        guint32 peer;
    } reply;
    int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    gboolean has_peer = fd >= 0 && send(fd, &request, sizeof request, 0) > 0 &&
                        recv(fd, &reply, sizeof reply, MSG_DONTWAIT) == sizeof reply &&
                        reply.header.nlmsg_type == SOCK_DIAG_BY_FAMILY &&
                        reply.attribute.rta_type == UNIX_DIAG_PEER;
    if (fd >= 0)
        close(fd);
    return has_peer ? g_strdup_printf("socket:[%u]", reply.peer) : NULL;
}

static char *name_other_end(gint32 pid, const char *name)
{
    if (g_str_has_prefix(name, "pipe:["))
        return g_strdup(name);
    guint64 inode = g_ascii_strtoull(name + strlen("socket:["), NULL, 10);
    char *peer = find_unix_peer(inode);
    return peer ? peer : find_tcp_peer(pid, inode);
}

/* 0 unless it is just one other process. Children inherit pipes that they have no use for. */
static gint32 find_peer(const Endpoints *endpoints, gint32 pid, const char *name)
{
    g_autofree char *other_end = name_other_end(pid, name);
    g_autoptr(GArray) processes = program_list_processes(endpoints->program);
    gint32 peer = 0;
    for (guint i = 0; other_end && i < processes->len; i++) {
        gint32 candidate = g_array_index(processes, gint32, i);
        g_autoptr(GHashTable) names = candidate == pid ? NULL : list_descriptors(candidate);
        if (!names || !g_hash_table_contains(names, other_end))
            continue;
        if (peer)
            return 0;
        peer = candidate;
    }
    return peer;
}

void endpoints_note_wait(Endpoints *endpoints, gint32 pid, const char *name)
{
    if (!g_str_has_prefix(name, "pipe:[") && !g_str_has_prefix(name, "socket:["))
        return;
    if (g_hash_table_size(endpoints->waits) >= MOST_COUNTED)
        endpoints_renew(endpoints);
    guint waits = GPOINTER_TO_UINT(g_hash_table_lookup(endpoints->waits, name)) + 1;
    g_hash_table_insert(endpoints->waits, g_strdup(name), GUINT_TO_POINTER(waits));
    gint32 peer = waits == WAITS_BEFORE_A_LOOK ? find_peer(endpoints, pid, name) : 0;
    if (peer)
        CTF_WRITE(endpoints->stream, KERNEL_PEER, clock_now(), NUMBER(pid), NUMBER(peer),
                  TEXT(name));
}

static void add_sockets(GHashTable *names, gint32 pid, const char *file, guint inode, guint last)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    read_table(rows, pid, file, last);
    for (guint i = 0; i < rows->len; i++)
        g_hash_table_add(names, name_socket(((char **)rows->pdata[i])[inode]));
}

/* Those of the process's network namespace, whose tables are read once. */
static GHashTable *find_addressed_sockets(GHashTable *by_network, gint32 pid)
{
    static const char *const tables[] = {"net/tcp", "net/tcp6", "net/udp", "net/udp6"};
    g_autofree char *link = g_strdup_printf("/proc/%d/ns/net", pid);
    g_autofree char *network = g_file_read_link(link, NULL);
    GHashTable *names = network ? g_hash_table_lookup(by_network, network) : NULL;
    if (names || !network)
        return names;
    names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(tables); i++)
        add_sockets(names, pid, tables[i], INODE, INODE);
    add_sockets(names, pid, "net/unix", UNIX_INODE, UNIX_PATH);
    g_hash_table_insert(by_network, g_steal_pointer(&network), names);
    return names;
}

void endpoints_write_sockets(const Program *program, CtfStream *stream)
{
    g_autoptr(GArray) processes = program_list_processes(program);
    g_autoptr(GHashTable) by_network =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref);
    for (guint i = 0; i < processes->len; i++) {
        gint32 pid = g_array_index(processes, gint32, i);
        g_autoptr(GHashTable) names = list_descriptors(pid);
        GHashTable *addressed = names ? find_addressed_sockets(by_network, pid) : NULL;
        if (!addressed)
            continue;
        int count = 0;
        GHashTableIter all;
        g_hash_table_iter_init(&all, names);
        for (void *name; g_hash_table_iter_next(&all, &name, NULL);)
            count += g_hash_table_contains(addressed, name);
        CTF_WRITE(stream, KERNEL_SOCKETS, clock_now(), NUMBER(pid), NUMBER(count));
    }
}
