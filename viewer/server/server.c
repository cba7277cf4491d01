#include "server.h"

#include <microhttpd.h>
#include <netinet/in.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "body.h"
#include "client.h"
#include "page-files.h"
#include "viewer/format/error.h"

enum {
    TOKEN_BYTES = 16,
    IDLE_SECONDS = 60,
    MAX_CONNECTIONS = 1000,
    MAX_REQUEST_BYTES = 1 << 20,
    MAX_ANSWER_BYTES = 1 << 30,
};

struct Server {
    struct MHD_Daemon *daemon;
    RecordingSet *recording_set;
    GString *prefix; /* "/TOKEN/" */
    char *url;
    int port;
    atomic_bool has_served_page; /* no other data depends on it */
};

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status, const char *type,
                               const void *body, size_t size, enum MHD_ResponseMemoryMode mode)
{
    static const char *const headers[][2] = {
        {"Content-Security-Policy", "default-src 'self'; base-uri 'none'; frame-ancestors 'none'"},
        {"X-Content-Type-Options", "nosniff"},
        {"Referrer-Policy", "no-referrer"},
        {"Cache-Control", "no-store"},
    };
    struct MHD_Response *response = MHD_create_response_from_buffer(size, (void *)body, mode);
    if (!response && mode == MHD_RESPMEM_MUST_FREE)
        free((void *)body);
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, "Content-Type", type);
    for (gsize i = 0; i < G_N_ELEMENTS(headers); i++)
        MHD_add_response_header(response, headers[i][0], headers[i][1]);
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned status,
                              const char *reason)
{
    return respond(connection, status, "text/plain; charset=utf-8", reason, strlen(reason),
                   MHD_RESPMEM_MUST_COPY);
}

static gboolean is_from_loopback(struct MHD_Connection *connection)
{
    const char *host = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host");
    const char *origin = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Origin");
    if (!host || !g_regex_match_simple("^(127\\.0\\.0\\.1|localhost|\\[::1\\])(:\\d{1,5})?$", host,
                                       G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_DOLLAR_ENDONLY, 0))
        return FALSE;
    g_autofree char *own = g_strconcat("http://", host, NULL);
    return !origin || g_ascii_strcasecmp(origin, own) == 0;
}

/* Takes as long for a near miss as for a far one. */
static gboolean has_token(const Server *server, const char *path)
{
    if (strlen(path) < server->prefix->len)
        return FALSE;
    unsigned difference = 0;
    for (gsize i = 0; i < server->prefix->len; i++)
        difference |= (guchar)(path[i] ^ server->prefix->str[i]);
    return difference == 0;
}

static enum MHD_Result serve_file(struct MHD_Connection *connection, const char *name)
{
    static const char *const types[][2] = {
        {".html", "text/html; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".md", "text/plain; charset=utf-8"},
        {".svg", "image/svg+xml"},
    };
    const PageFile *file = page_files;
    while (file->name && !g_str_equal(file->name, name))
        file++;
    for (gsize i = 0; file->name && i < G_N_ELEMENTS(types); i++)
        if (g_str_has_suffix(name, types[i][0]))
            return respond(connection, MHD_HTTP_OK, types[i][1], file->data, file->size,
                           MHD_RESPMEM_PERSISTENT);
    return refuse(connection, MHD_HTTP_NOT_FOUND, "There is no such file.");
}

static enum MHD_Result add_argument(void *query, G_GNUC_UNUSED enum MHD_ValueKind kind,
                                    const char *name, const char *value)
{
    g_hash_table_insert(query, (void *)name, (void *)value);
    return MHD_YES;
}

static unsigned status_for(const GError *error)
{
    static const unsigned statuses[] = {[CV_ERROR_USAGE] = MHD_HTTP_BAD_REQUEST,
                                        [CV_ERROR_REFUSED] = MHD_HTTP_FORBIDDEN,
                                        [CV_ERROR_NOT_FOUND] = MHD_HTTP_NOT_FOUND};
    for (int code = CV_ERROR_USAGE; code <= CV_ERROR_NOT_FOUND; code++)
        if (g_error_matches(error, CV_ERROR, code))
            return statuses[code];
    return MHD_HTTP_INTERNAL_SERVER_ERROR;
}

typedef struct {
    RecordingSet *recording_set;
    const char *recording, *route;
    GHashTable *query;
    FILE *out;
    GError **error;
    const char *type; /* of the answer, or NULL */
} Question;

static void answer(const Cancellation *cancellation, void *data)
{
    Question *question = data;
    question->type =
        recording_set_answer(question->recording_set, question->recording, question->route,
                             question->query, cancellation, question->out, question->error);
}

static enum MHD_Result serve_api(const Server *server, Client client,
                                 struct MHD_Connection *connection, const char *recording,
                                 const char *route)
{
    g_autoptr(GHashTable) query = g_hash_table_new(g_str_hash, g_str_equal);
    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_argument, query);
    Body body;
    FILE *out = body_open(&body, MAX_ANSWER_BYTES);
    if (!out)
        return MHD_NO;
    g_autoptr(GError) error = NULL;
    Question question = {server->recording_set, recording, route, query, out, &error, NULL};
    client_run_job(client, answer, &question, &error);
    const char *type = question.type;
    if (body_close(&body, out, type ? &error : NULL) && type)
        return respond(connection, MHD_HTTP_OK, type, body.data, body.size, MHD_RESPMEM_MUST_FREE);
    g_free(body.data);
    return refuse(connection, status_for(error), error->message);
}

/* A recording in a folder has the same page and routes below "recordings/NAME/". */
static enum MHD_Result serve(Server *server, struct MHD_Connection *connection, const char *version,
                             const char *path)
{
    Client client = {
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
        g_str_equal(version, MHD_HTTP_VERSION_1_1)};
    const char *name = g_str_has_prefix(path, "recordings/") ? strchr(path, '/') + 1 : "";
    const char *slash = strchr(name, '/');
    g_autofree char *recording = slash ? g_strndup(name, slash - name) : NULL;
    path = slash ? slash + 1 : path;
    if (g_str_has_prefix(path, "api/"))
        return serve_api(server, client, connection, recording, path + strlen("api/"));
    if (!*path)
        server->has_served_page = TRUE;
    return serve_file(connection, *path ? path : "index.html");
}

static enum MHD_Result handle(void *data, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version,
                              G_GNUC_UNUSED const char *upload, G_GNUC_UNUSED size_t *upload_size,
                              void **seen)
{
    Server *server = data;
    if (!is_from_loopback(connection))
        return refuse(connection, MHD_HTTP_FORBIDDEN,
                      "cvviz answers only to 127.0.0.1 and localhost.");
    if (!has_token(server, path))
        return refuse(connection, MHD_HTTP_FORBIDDEN,
                      "Open the whole URL that cvviz printed, with its token.");
    if (!g_str_equal(method, "GET") && !g_str_equal(method, "HEAD"))
        return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "cvviz answers only GET.");
    /* An answer to the first call, which has only the headers, would close the connection. */
    if (!*seen) {
        *seen = data;
        return MHD_YES;
    }
    return serve(server, connection, version, path + server->prefix->len);
}

static gboolean make_token(Server *server, GError **error)
{
    guint8 bytes[TOKEN_BYTES];
    if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes)
        return fail_errno(error, "cannot make a token");
    for (gsize i = 0; i < sizeof bytes; i++)
        g_string_append_printf(server->prefix, "%02x", bytes[i]);
    g_string_append_c(server->prefix, '/');
    return TRUE;
}

static gboolean listen_on_loopback(Server *server, int port, GError **error)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return fail_errno(error, "cannot make a socket");
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(fd, (struct sockaddr *)&address, size) < 0 || listen(fd, SOMAXCONN) < 0 ||
        getsockname(fd, (struct sockaddr *)&address, &size) < 0) {
        fail_errno(error, "cannot listen on 127.0.0.1 port %d (try another --port, or none)", port);
        close(fd);
        return FALSE;
    }
    server->port = ntohs(address.sin_port);
    server->daemon = MHD_start_daemon(
        MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC, 0, NULL, NULL,
        handle, server, MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_CONNECTION_TIMEOUT,
        (unsigned)IDLE_SECONDS, MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)MAX_REQUEST_BYTES,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS, MHD_OPTION_END);
    return server->daemon || fail(error, "cannot start the web server");
}

Server *server_start(RecordingSet *recording_set, int port, GError **error)
{
    g_autoptr(Server) server = g_new0(Server, 1);
    server->recording_set = recording_set;
    server->prefix = g_string_new("/");
    if (!make_token(server, error) || !listen_on_loopback(server, port, error))
        return NULL;
    server->url = g_strdup_printf("http://127.0.0.1:%d%s", server->port, server->prefix->str);
    return g_steal_pointer(&server);
}

void server_free(Server *server)
{
    if (!server)
        return;
    recording_set_interrupt(server->recording_set);
    /* This shuts the connections down, which cancels the answers that are under way. */
    if (server->daemon)
        MHD_stop_daemon(server->daemon);
    g_string_free(server->prefix, TRUE);
    g_free(server->url);
    g_free(server);
}

int server_port(const Server *server)
{
    return server->port;
}

gboolean server_has_served_page(const Server *server)
{
    return server->has_served_page;
}

const char *server_url(const Server *server)
{
    return server->url;
}
