#include "passing.h"

#include <string.h>
#include <unistd.h>

typedef union {
  struct cmsghdr header;
  char room[CMSG_SPACE(sizeof(struct ucred)) + CMSG_SPACE(sizeof(int))];
} control;

bool pynq_ecc_send_with(int socket, const void* bytes, size_t count, int passed) {
  control rights = {.room = {0}};
  struct iovec part = {(void*)bytes, count};
  struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
  if (passed >= 0) {
    rights.header.cmsg_len = CMSG_LEN(sizeof passed);
    rights.header.cmsg_level = SOL_SOCKET;
    rights.header.cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(&rights.header), &passed, sizeof passed);
    message.msg_control = &rights;
    message.msg_controllen = CMSG_SPACE(sizeof passed);
  }
  return sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL) >= 0;
}

ssize_t pynq_ecc_receive_with(int socket, void* bytes, size_t room, int* passed,
                              struct ucred* sender) {
  control extras = {.room = {0}};
  struct iovec part = {bytes, room};
  /* With no padding, the kernel has room for one descriptor, and itself closes any others. */
  const size_t extra_bytes = (sender ? CMSG_SPACE(sizeof *sender) : 0) + CMSG_LEN(sizeof *passed);
  struct msghdr message = {
      .msg_iov = &part, .msg_iovlen = 1, .msg_control = &extras, .msg_controllen = extra_bytes};
  const ssize_t length = recvmsg(socket, &message, MSG_DONTWAIT | MSG_TRUNC | MSG_CMSG_CLOEXEC);
  *passed = -1;
  if (length < 0) return length;
  for (struct cmsghdr* each = CMSG_FIRSTHDR(&message); each; each = CMSG_NXTHDR(&message, each)) {
    if (each->cmsg_type == SCM_RIGHTS) memcpy(passed, CMSG_DATA(each), sizeof *passed);
    if (each->cmsg_type == SCM_CREDENTIALS && sender) {
      memcpy(sender, CMSG_DATA(each), sizeof *sender);
    }
  }
  if (*passed >= 0 && message.msg_flags & MSG_CTRUNC) {
    close(*passed);
    *passed = -1;
  }
  return length;
}
