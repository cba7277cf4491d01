/*
 * An image pipeline: load, scale, blur and save each have a thread, with bounded queues between
 * them. Blurring takes the longest, so the stages before it wait for room and the one after it
 * waits for images.
 *
 * With --fixed the blur stage has a thread for each core.
 */
#include <stdio.h>
#include <stdlib.h>

#include <cvmarkers.h>

#include "example.h"

enum { IMAGES = 60, FULL_SIZE = 384, SIZE = FULL_SIZE / 2, RADIUS = 6, QUEUE_LENGTH = 4 };

struct image {
    int number;
    unsigned char full[FULL_SIZE][FULL_SIZE], scaled[SIZE][SIZE], blurred[SIZE][SIZE];
};

struct queue {
    pthread_mutex_t lock;
    pthread_cond_t has_room, has_image;
    struct image *images[QUEUE_LENGTH];
    int added, taken;
};

static struct queue to_scale = {.lock = PTHREAD_MUTEX_INITIALIZER,
                                .has_room = PTHREAD_COND_INITIALIZER,
                                .has_image = PTHREAD_COND_INITIALIZER};
static struct queue to_blur = {.lock = PTHREAD_MUTEX_INITIALIZER,
                               .has_room = PTHREAD_COND_INITIALIZER,
                               .has_image = PTHREAD_COND_INITIALIZER};
static struct queue to_save = {.lock = PTHREAD_MUTEX_INITIALIZER,
                               .has_room = PTHREAD_COND_INITIALIZER,
                               .has_image = PTHREAD_COND_INITIALIZER};
static cv_series *stages;
static unsigned long checksum;

NAMED static void queue_add(struct queue *queue, struct image *image)
{
    pthread_mutex_lock(&queue->lock);
    while (queue->added - queue->taken == QUEUE_LENGTH)
        pthread_cond_wait(&queue->has_room, &queue->lock);
    queue->images[queue->added++ % QUEUE_LENGTH] = image;
    pthread_cond_broadcast(&queue->has_image);
    pthread_mutex_unlock(&queue->lock);
}

/* Returns NULL when every image has been through. */
NAMED static struct image *queue_take(struct queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    while (queue->taken == queue->added && queue->taken < IMAGES)
        pthread_cond_wait(&queue->has_image, &queue->lock);
    struct image *image =
        queue->taken < IMAGES ? queue->images[queue->taken++ % QUEUE_LENGTH] : NULL;
    pthread_cond_signal(&queue->has_room);
    pthread_mutex_unlock(&queue->lock);
    return image;
}

/* Draws rings, in place of reading a file. */
NAMED static void load_image(struct image *image)
{
    for (int y = 0; y < FULL_SIZE; y++)
        for (int x = 0; x < FULL_SIZE; x++)
            image->full[y][x] = (x * x + y * y) / 64 + image->number;
}

NAMED static void scale_image(struct image *image)
{
    for (int y = 0; y < FULL_SIZE; y += 2) {
        const unsigned char *upper = image->full[y], *lower = image->full[y + 1];
        for (int x = 0; x < FULL_SIZE; x += 2)
            image->scaled[y / 2][x / 2] = (upper[x] + upper[x + 1] + lower[x] + lower[x + 1]) / 4;
    }
}

/* Averages a square around each pixel. The image wraps round at its edges. */
NAMED static void blur_image(struct image *image)
{
    for (int y = 0; y < SIZE; y++) {
        for (int x = 0; x < SIZE; x++) {
            int sum = 0;
            for (int row = SIZE + y - RADIUS; row <= SIZE + y + RADIUS; row++)
                for (int column = SIZE + x - RADIUS; column <= SIZE + x + RADIUS; column++)
                    sum += image->scaled[row % SIZE][column % SIZE];
            image->blurred[y][x] = sum / ((2 * RADIUS + 1) * (2 * RADIUS + 1));
        }
    }
}

/* Hashes the pixels, in place of writing a file. */
NAMED static void save_image(struct image *image)
{
    unsigned long hash = 0;
    for (int y = 0; y < SIZE; y++)
        for (int x = 0; x < SIZE; x++)
            hash = hash * 31 + image->blurred[y][x];
    checksum += hash;
}

static void *load_stage(void *unused)
{
    for (int number = 0; number < IMAGES; number++) {
        cv_span span = cv_span_enter(stages, "Loading image %d", number);
        struct image *image = malloc(sizeof *image);
        example_require(image != NULL, "allocate an image");
        image->number = number;
        load_image(image);
        cv_span_leave(span);
        queue_add(&to_scale, image);
    }
    return unused;
}

static void *scale_stage(void *unused)
{
    for (struct image *image; (image = queue_take(&to_scale));) {
        cv_span span = cv_span_enter(stages, "Scaling image %d", image->number);
        scale_image(image);
        cv_span_leave(span);
        queue_add(&to_blur, image);
    }
    return unused;
}

static void *blur_stage(void *unused)
{
    for (struct image *image; (image = queue_take(&to_blur));) {
        cv_span span = cv_span_enter(stages, "Blurring image %d", image->number);
        blur_image(image);
        cv_span_leave(span);
        queue_add(&to_save, image);
    }
    return unused;
}

static void *save_stage(void *unused)
{
    for (struct image *image; (image = queue_take(&to_save));) {
        cv_span span = cv_span_enter(stages, "Saving image %d", image->number);
        save_image(image);
        cv_span_leave(span);
        free(image);
    }
    return unused;
}

int main(int argc, char **argv)
{
    example_parse(argc, argv, "[--fixed]");
    cv_writer *writer = cv_writer_create("5d0c7a52-8f1e-4b63-9a47-c2e86b31f0d9", "ImagePipeline");
    stages = cv_series_create(writer, "Stages");

    pthread_t load = thread_start("load", load_stage, NULL);
    pthread_t scale = thread_start("scale", scale_stage, NULL);
    pthread_t save = thread_start("save", save_stage, NULL);
    team_run("blur", example_has("--fixed") ? example_cores() : 1, blur_stage);
    pthread_join(load, NULL);
    pthread_join(scale, NULL);
    pthread_join(save, NULL);
    printf("Saved %d images, checksum %lx\n", IMAGES, checksum);

    cv_series_destroy(stages);
    cv_writer_destroy(writer);
    return 0;
}
