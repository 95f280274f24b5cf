/* Whether a camera still has a file in hand. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <linux/magic.h>
#include <signal.h>
#include <sys/vfs.h>
#include <unistd.h>

/* Linux refuses a read lease on such a file. Network file systems refuse for other reasons too. */
static inline gboolean is_open_for_writing(const char *path)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct statfs system;

    if (descriptor < 0)
        return FALSE;
    /* A writer that came during the lease would have us sent SIGIO, which kills; SIGURG is ignored. */
    const gboolean busy = fstatfs(descriptor, &system) == 0 && system.f_type != NFS_SUPER_MAGIC &&
                          system.f_type != CIFS_SUPER_MAGIC && system.f_type != SMB2_SUPER_MAGIC &&
                          fcntl(descriptor, F_SETSIG, SIGURG) == 0 && fcntl(descriptor, F_SETLEASE, F_RDLCK) != 0 &&
                          errno == EAGAIN;
    close(descriptor);
    return busy;
}
