/* A script with a main thread and its workers, each on the core of its number. */
#pragma once

#include <string.h>

#include "script.h"
#include "suite.h"

#define LOCK "worker update pthread_mutex_lock"
#define BARRIER "worker pthread_barrier_wait"
#define TAKE "worker take pthread_cond_wait"

#define assert_scaling(rows) ck_assert_str_eq(scaling_rows(), rows)
#define assert_findings(rows) ck_assert_str_eq(finding_rows(), rows)
#define assert_says(text, part) ck_assert_msg(strstr(text, part), "no \"%s\" in: %s", part, text)

enum { MOST_WORKERS = 256 };

extern Actor *leader, *team[MOST_WORKERS];
extern int team_size;

/* The first begins the script too. The second adds the workers to one that has begun. */
void begin_team(int cores, int size);
void start_team(int size, int start);

/* The main thread waits from its last step until the first worker ends. */
void end_team(void);

void all_work(int ms);

/* One works at a time, for 5 ms. A round takes that long for each. */
void take_turns(int rounds, const char *wait, const char *object);

/* The first works for 30 ms in each round, and the others for 10. */
void straggle(int rounds, const char *wait);
