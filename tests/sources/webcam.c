/* A stand-in for Linux's webcam driver, loaded with LD_PRELOAD under FFmpeg's real V4L2 code.
 *
 * The folder $WEBCAM takes the place of /dev:
 *   video0   the capture node: BUFFERS slots of SLOT bytes, each holding the same picture
 *   video1   the metadata node
 *   stalled  while this file exists, no frame comes
 * $WEBCAM_MODE is the camera's only mode: "FOURCC WIDTH HEIGHT BYTES".
 */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/videodev2.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { BUFFERS = 32, SLOT = 1 << 18, RATE = 50 };

static _Atomic int queued[BUFFERS];
static long long next_frame; /* microseconds */

static const char *in_folder(const char *name) {
    static __thread char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", getenv("WEBCAM"), name);
    return path;
}

static int is_node(int fd, const char *name) {
    struct stat opened, node;
    return !fstat(fd, &opened) && !stat(in_folder(name), &node) && opened.st_dev == node.st_dev &&
           opened.st_ino == node.st_ino;
}

static int fail(int code) {
    errno = code;
    return -1;
}

int open(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int mode = va_arg(rest, int);
    va_end(rest);
    if (!strncmp(path, "/dev/video", strlen("/dev/video")))
        path = in_folder(path + strlen("/dev/"));
    return syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

int open64(const char *path, int flags, ...) __attribute__((alias("open")));

DIR *opendir(const char *path) {
    DIR *(*next)(const char *) = dlsym(RTLD_NEXT, "opendir");
    return next(strcmp(path, "/dev") ? path : in_folder(""));
}

static struct v4l2_pix_format only_mode(void) {
    struct v4l2_pix_format mode = {.field = V4L2_FIELD_NONE};
    char code[5];
    sscanf(getenv("WEBCAM_MODE"), "%4s %u %u %u", code, &mode.width, &mode.height, &mode.sizeimage);
    mode.pixelformat = v4l2_fourcc(code[0], code[1], code[2], code[3]);
    return mode;
}

static long long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000LL + time.tv_nsec / 1000;
}

static int dequeue(int fd, struct v4l2_buffer *buffer) {
    while (now() < next_frame || !access(in_folder("stalled"), F_OK)) {
        if (fcntl(fd, F_GETFL) & O_NONBLOCK)
            return fail(EAGAIN);
        usleep(1000);
    }
    long long time = now();
    next_frame = time + 1000000 / RATE;
    for (buffer->index = 0; buffer->index < BUFFERS; buffer->index++)
        if (queued[buffer->index]) {
            queued[buffer->index] = 0;
            buffer->bytesused = only_mode().sizeimage;
            buffer->timestamp = (struct timeval){time / 1000000, time % 1000000};
            return 0;
        }
    return fail(EINVAL);
}

static int capture_request(int fd, unsigned request, void *argument) {
    struct v4l2_buffer *buffer = argument;
    switch (request) {
    case VIDIOC_S_FMT: /* as a real driver does, it answers with the nearest mode that it has */
    case VIDIOC_G_FMT:
        ((struct v4l2_format *)argument)->fmt.pix = only_mode();
        return 0;
    case VIDIOC_S_PARM:
    case VIDIOC_G_PARM:
        ((struct v4l2_streamparm *)argument)->parm.capture = (struct v4l2_captureparm){
            .capability = V4L2_CAP_TIMEPERFRAME, .timeperframe = {1, RATE}};
        return 0;
    case VIDIOC_REQBUFS: /* only one opener may stream */
        ((struct v4l2_requestbuffers *)argument)->count = BUFFERS;
        return flock(fd, LOCK_EX | LOCK_NB) ? fail(EBUSY) : 0;
    case VIDIOC_QUERYBUF:
        buffer->length = SLOT;
        buffer->m.offset = buffer->index * SLOT;
        return 0;
    case VIDIOC_QBUF:
        queued[buffer->index] = 1;
        return 0;
    case VIDIOC_DQBUF:
        return dequeue(fd, buffer);
    case VIDIOC_G_INPUT:
        return *(int *)argument = 0;
    case VIDIOC_S_INPUT:
    case VIDIOC_ENUMINPUT:
    case VIDIOC_STREAMON:
    case VIDIOC_STREAMOFF:
        return 0;
    default:
        return fail(ENOTTY);
    }
}

int ioctl(int fd, unsigned long request, void *argument) {
    int captures = is_node(fd, "video0");
    if (!captures && !is_node(fd, "video1"))
        return syscall(SYS_ioctl, fd, request, argument);
    if ((unsigned)request != VIDIOC_QUERYCAP)
        return captures ? capture_request(fd, request, argument) : fail(ENOTTY);
    unsigned both = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_META_CAPTURE;
    *(struct v4l2_capability *)argument = (struct v4l2_capability){
        .card = "Test camera",
        .capabilities = both | V4L2_CAP_STREAMING | V4L2_CAP_DEVICE_CAPS,
        .device_caps = (captures ? V4L2_CAP_VIDEO_CAPTURE : V4L2_CAP_META_CAPTURE) | V4L2_CAP_STREAMING,
    };
    return 0;
}
