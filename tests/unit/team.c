#include "team.h"

Actor *leader, *team[MOST_WORKERS];
int team_size;

void start_team(int size, int start)
{
    team_size = size;
    for (int i = 0; i < size; i++)
        team[i] = script_thread(i ? "worker" : "first", start, i);
}

void begin_team(int cores, int size)
{
    leader = script_begin(cores);
    start_team(size, 0);
}

void end_team(void)
{
    int end = (int)(team[0]->now / MS);
    join(leader, end - (int)(leader->now / MS), team[0]);
    script_end(end);
}

void all_work(int ms)
{
    for (int i = 0; i < team_size; i++)
        work(team[i], ms, "worker compute");
}

void take_turns(int rounds, const char *wait, const char *object)
{
    for (int round = 0; round < rounds; round++) {
        for (int i = 0; i < team_size; i++) {
            block(team[i], 5 * i, wait, object, team[MAX(i - 1, 0)]);
            work(team[i], 5, "worker update");
            block(team[i], 5 * (team_size - 1 - i), wait, object, team[team_size - 1]);
        }
    }
}

void straggle(int rounds, const char *wait)
{
    for (int round = 0; round < rounds; round++) {
        all_work(10);
        work(team[0], 20, "worker compute");
        for (int i = 1; i < team_size; i++)
            if (g_str_has_suffix(wait, "!"))
                work(team[i], 20, wait);
            else
                block(team[i], 20, wait, "round", team[0]);
    }
}
