/* Every PE makes 10 puts. Then PE 1 sleeps while the others wait, and ends the job as told. */
#include <pthread.h>
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static long cell;

static void put_ten(void)
{
    for (int i = 0; i < 10; i++)
        shmem_long_p(&cell, i, 0);
    shmem_barrier_all();
}

static void *read_for_ever(void *unused)
{
    while (shmem_long_g(&cell, 0) >= 0)
        usleep(100);
    return unused;
}

int main(int argc, char **argv)
{
    const char *how = argc > 1 ? argv[1] : "finalize";
    if (strcmp(how, "thread") == 0) {
        pthread_t thread;
        shmem_init_thread(SHMEM_THREAD_MULTIPLE, &(int){0});
        return pthread_create(&thread, NULL, read_for_ever, NULL) || pthread_detach(thread);
    }
    shmem_init();
    put_ten();
    if (strcmp(how, "fork") == 0 && fork() == 0)
        exit(0);
    wait(NULL);
    if (shmem_my_pe() == 1) {
        usleep(800000);
        if (strcmp(how, "global_exit") == 0)
            shmem_global_exit(7);
        if (strcmp(how, "fail") == 0)
            return 3;
        if (strcmp(how, "early_finalize") == 0)
            shmem_finalize();
        if (strncmp(how, "early_", strlen("early_")) == 0)
            return 0;
        if (strcmp(how, "hang") == 0) {
            fclose(fopen("hanging", "w"));
            pause();
        }
    }
    shmem_barrier_all();
    if (strcmp(how, "again") == 0) {
        shmem_finalize();
        shmem_init();
        put_ten();
    }
    if (strcmp(how, "nested") == 0) {
        shmem_init();
        return 0;
    }
    if (strcmp(how, "return") != 0 && (strcmp(how, "mixed") != 0 || shmem_my_pe() != 1))
        shmem_finalize();
    return 0;
}
