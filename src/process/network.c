#include "process/network.h"

#include "process/mounts.h"

#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

bool network_enter_own(void) {
    bool as_user;
    if (!namespace_enter(CLONE_NEWNET, &as_user))
        return false;
    struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP};
    int control = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (control < 0)
        return false;
    bool is_up = ioctl(control, SIOCSIFFLAGS, &request) == 0;
    close(control);
    return is_up;
}
