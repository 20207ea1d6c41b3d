#include "recorded/crowd.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

typedef struct Member {
    double speed, free_at;
    Index built;
} Member;

typedef struct Due {
    double time;
    Report report;
} Due;

static bool has_room(void *self) {
    const Crowd *crowd = self;
    return crowd->now < crowd->end && crowd->due_count < executor_load(crowd->count);
}

typedef struct {
    const Subject *subject;
    const Built *built;
    int pairs;
} Race;

static bool run_pair(void *context, int workload, Pair *pair, Error *error) {
    Race *race = context;
    void *const runnables[2] = {race->built[SIDE_A].runnable, race->built[SIDE_B].runnable};
    race->pairs++;
    return race->subject->run_pair(race->subject->self, 0, runnables, workload, pair, error);
}

static bool send_mission(void *self, const Mission *mission, Error *error) {
    Crowd *crowd = self;
    const Subject *subject = crowd->subject;
    Member *member = crowd->members;
    for (Member *other = member; other < crowd->members + crowd->count; other++)
        member = other->free_at < member->free_at ? other : member;
    Report report = {REPORT_FINISHED};
    double work = 0;
    for (int side = SIDE_A; side <= SIDE_B; side++) {
        report.points[side] = mission->points[side];
        if (!subject->build(subject->self, &report.points[side], &report.built[side], error))
            return false;
        Hash point = point_hash(&report.points[side]);
        work += report.points[side].count && index_get(&member->built, point) < 0 ? BUILD_PAIRS : 0;
        index_put(&member->built, point, 0);
    }
    Race race = {subject, report.built};
    report.raced = !report.built[SIDE_A].failed && !report.built[SIDE_B].failed;
    if (report.raced && !referee_race(&(Match){run_pair, &race, subject->workload_count},
                                      mission->noise, &report.verdict, &report.won, error))
        return false;
    member->free_at = fmax(member->free_at, crowd->now) + (work + race.pairs) / member->speed;
    *APPEND(crowd->dues, crowd->due_count) = (Due){member->free_at, report};
    return true;
}

static bool receive(void *self, bool patient, Report *report, Error *error) {
    (void)error;
    Crowd *crowd = self;
    Due *first = crowd->dues;
    for (int i = 1; i < crowd->due_count; i++)
        first = crowd->dues[i].time < first->time ? &crowd->dues[i] : first;
    report->kind = crowd->due_count ? REPORT_NONE : REPORT_IDLE;
    if (crowd->due_count && patient && first->time > crowd->end) {
        crowd->now = crowd->end;
        report->kind = REPORT_IDLE;
    } else if (crowd->due_count && (patient || first->time <= crowd->now)) {
        crowd->now = fmax(crowd->now, first->time);
        *report = first->report;
        *first = crowd->dues[--crowd->due_count];
    }
    return true;
}

Executor crowd_init(Crowd *crowd, const Subject *subject, int workers, double end, Random *random) {
    *crowd = (Crowd){subject, memory_new((size_t)workers, sizeof(Member)), workers, .end = end};
    double sum = 0;
    for (int i = 0; i < workers; i++)
        sum += crowd->members[i].speed = exp2(2 * random_unit(random) - 1);
    for (int i = 0; i < workers; i++)
        crowd->members[i].speed *= workers / sum;
    return (Executor){crowd, has_room, send_mission, receive};
}

void crowd_release(Crowd *crowd) {
    for (int i = 0; i < crowd->count; i++)
        index_release(&crowd->members[i].built);
    free(crowd->members);
    free(crowd->dues);
}
