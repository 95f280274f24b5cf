/* HTTP. Others have accounts on this host, and the user's browser shows other sites, so all that is let in is here. */
#include "viewer.h"

#include <arpa/inet.h>
#include <errno.h>
#include <microhttpd.h>
#include <sys/random.h>
#include <unistd.h>

enum { TOKEN_BYTES = 16, MOST_CONNECTIONS = 32, REQUEST_BYTES = 16384, VALUE_BYTES = 2048, IDLE_SECONDS = 20 };

typedef struct MHD_Connection Connection;

static const char *header(Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

/* A tunnel may end at any port. Any other name has been made to point here by a stranger's DNS. */
static gboolean comes_from_own_page(Connection *connection)
{
    const char *host = header(connection, "Host"), *origin = header(connection, "Origin");

    return host &&
           g_regex_match_simple("^(localhost|127\\.0\\.0\\.1|\\[::1\\])(:[0-9]{1,5})?\\z", host, G_REGEX_RAW, 0) &&
           (!origin || (g_str_has_prefix(origin, "http://") && g_str_equal(origin + strlen("http://"), host)));
}

/* What follows /TOKEN/, or NULL. Its time does not tell how much of a guess was right. */
static const char *after_token(const char *token, const char *path)
{
    const gsize length = strlen(token);
    int difference = 0;

    if (strlen(path) < length + 2 || path[length + 1] != '/')
        return NULL;
    for (gsize i = 0; i < length; i++)
        difference |= token[i] ^ path[i + 1];
    return difference ? NULL : path + length + 2;
}

static gboolean has_body(Connection *connection)
{
    const char *length = header(connection, "Content-Length");
    return header(connection, "Transfer-Encoding") || (length && !g_str_equal(length, "0"));
}

static enum MHD_Result send_answer(Connection *connection, unsigned status, Request *request, gint64 began)
{
    gsize size;
    void *bytes = g_bytes_unref_to_data(g_steal_pointer(&request->body), &size);
    struct MHD_Response *response = MHD_create_response_from_buffer_with_free_callback(size, bytes, g_free);
    g_autofree char *timing = g_strdup_printf("total;dur=%.1f", (double)(g_get_monotonic_time() - began) / 1000);
    const char *const headers[][2] = {
        {"Content-Type", request->type},
        {"Beamflow-Picture", request->picture},
        {"Server-Timing", timing},
        {"Cache-Control", "no-store"},
        {"Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Referrer-Policy", "same-origin"},
        {"X-Content-Type-Options", "nosniff"},
    };

    if (!response) {
        g_free(bytes);
        return MHD_NO;
    }
    for (gsize i = 0; i < G_N_ELEMENTS(headers); i++)
        if (headers[i][1])
            MHD_add_response_header(response, headers[i][0], headers[i][1]);
    const enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static unsigned fail(Request *request, unsigned status, const char *message)
{
    answer_text(request, "text/plain; charset=utf-8", g_utf8_make_valid(message, -1));
    return status;
}

/* Stops at the first that is no plain text, or comes twice. */
static enum MHD_Result take_argument(void *query, enum MHD_ValueKind kind G_GNUC_UNUSED, const char *name,
                                     size_t name_size, const char *value, size_t value_size)
{
    return value && value_size <= VALUE_BYTES && g_utf8_validate_len(name, name_size, NULL) &&
                   g_utf8_validate_len(value, value_size, NULL) &&
                   g_hash_table_insert(query, g_strdup(name), g_strdup(value))
               ? MHD_YES
               : MHD_NO;
}

static gboolean take_query(Connection *connection, Request *request, GError **error)
{
    const int count = MHD_get_connection_values_n(connection, MHD_GET_ARGUMENT_KIND, take_argument, request->query);

    return count == (int)g_hash_table_size(request->query) ||
           refuse(error, "each value must be given once, as text of at most %d bytes", VALUE_BYTES);
}

/* Cancels the last request, and makes `flag` that of the newest. NULL is for the viewer's end. */
static void supersede(Viewer *viewer, int *flag)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&viewer->lock);

    if (viewer->newest)
        g_atomic_int_set(viewer->newest, TRUE);
    viewer->newest = flag;
    viewer->stopping |= !flag;
    if (flag && viewer->stopping)
        g_atomic_int_set(flag, TRUE);
}

static gboolean compute(Request *request, Handler handler, GError **error)
{
    Viewer *viewer = request->viewer;

    supersede(viewer, &request->cancelled);
    g_mutex_lock(&viewer->turn);
    const gboolean ok = !g_atomic_int_get(&request->cancelled) && handler(request, error);
    g_mutex_unlock(&viewer->turn);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&viewer->lock);
    if (viewer->newest == &request->cancelled)
        viewer->newest = NULL;
    return ok;
}

static gboolean serve_page(Request *request, const char *name)
{
    static const char *const types[][2] = {{".html", "text/html; charset=utf-8"},
                                           {".js", "text/javascript; charset=utf-8"},
                                           {".css", "text/css; charset=utf-8"},
                                           {".svg", "image/svg+xml"}};

    for (const char *const *file = page_files; *file; file += 2)
        for (gsize i = 0; i < G_N_ELEMENTS(types); i++)
            if (g_str_equal(file[0], name) && g_str_has_suffix(name, types[i][0]))
                return answer_text(request, types[i][1], g_strdup(file[1]));
    return FALSE;
}

static unsigned serve(Connection *connection, Request *request, const char *method, const char *name)
{
    const Route *route = route_find(method, name);
    g_autoptr(GError) error = NULL;

    if (g_str_equal(method, "GET") && serve_page(request, *name ? name : "index.html"))
        return MHD_HTTP_OK;
    if (!route || (route->needs_scan && request->viewer->volume))
        return fail(request, MHD_HTTP_NOT_FOUND, "the viewer has no such page");
    if (take_query(connection, request, &error) &&
        (route->computes ? compute(request, route->handler, &error) : route->handler(request, &error)))
        return MHD_HTTP_OK;
    if (!error || g_atomic_int_get(&request->cancelled))
        return fail(request, MHD_HTTP_CONFLICT, "a newer request has cancelled this one");
    return fail(request, MHD_HTTP_BAD_REQUEST, error->message);
}

static enum MHD_Result on_request(void *viewer, Connection *connection, const char *path, const char *method,
                                  const char *version G_GNUC_UNUSED, const char *upload G_GNUC_UNUSED,
                                  size_t *upload_size G_GNUC_UNUSED, void **seen)
{
    const gint64 began = g_get_monotonic_time();
    const char *name = after_token(((Viewer *)viewer)->token, path);
    g_autoptr(GHashTable) query = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Request request = {.viewer = viewer, .query = query};
    unsigned status;

    /* An answer to the first call closes the connection, so only a refusal comes then. */
    if (!name || !comes_from_own_page(connection)) {
        status = fail(&request, MHD_HTTP_FORBIDDEN, "open the whole address that `beamflow view` has printed");
    } else if (has_body(connection)) {
        status = fail(&request, 413, "the viewer takes no data");
    } else if (!*seen) {
        *seen = viewer;
        return MHD_YES;
    } else {
        /* The time for computing is no idleness of the client. */
        MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, 0U);
        status = serve(connection, &request, method, name);
        MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, (unsigned)IDLE_SECONDS);
    }
    g_autofree char *picture = request.picture;
    return send_answer(connection, status, &request, began);
}

gboolean server_start(Viewer *viewer, int *port, GError **error)
{
    struct sockaddr_in address = {AF_INET, htons(viewer->launch.port), {htonl(INADDR_LOOPBACK)}, {0}};
    socklen_t size = sizeof address;
    guint64 random[TOKEN_BYTES / sizeof(guint64)];
    const int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    if (listener < 0 || getrandom(random, sizeof random, 0) != sizeof random ||
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(listener, (struct sockaddr *)&address, size) != 0 || listen(listener, MOST_CONNECTIONS) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &size) != 0) {
        g_set_error(error, BF_ERROR, BF_ERROR_FAILED, "cannot listen at port %d of 127.0.0.1: %s; give another --port",
                    viewer->launch.port, g_strerror(errno));
        if (listener >= 0)
            close(listener);
        return FALSE;
    }
    *port = ntohs(address.sin_port);
    viewer->token = g_strdup_printf("%016lx%016lx", random[0], random[1]);
    viewer->daemon =
        MHD_start_daemon(MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC, 0, NULL, NULL,
                         on_request, viewer, MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT,
                         (unsigned)MOST_CONNECTIONS, MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)REQUEST_BYTES,
                         MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    if (!viewer->daemon)
        g_set_error(error, BF_ERROR, BF_ERROR_FAILED, "libmicrohttpd cannot start a server");
    return viewer->daemon != NULL;
}

void server_stop(Viewer *viewer)
{
    supersede(viewer, NULL);
    g_clear_pointer(&viewer->daemon, MHD_stop_daemon);
}
