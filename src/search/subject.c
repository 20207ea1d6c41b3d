#include "search/subject.h"

#include <math.h>

bool built_has_same_part(const Built *a, const Built *b, int part) {
    return a->parts[part - 1] && a->parts[part - 1] == b->parts[part - 1];
}

bool subject_allows(const Subject *subject, double gain) {
    return gain - subject->feasibility_offset > -log(PENALTY) / 2;
}

bool subject_normalise(const Subject *subject, Point *point) {
    return subject->settle ? subject->settle(subject->self, point) : true;
}

bool subject_is_active(const Subject *subject, const Point *point, int knob) {
    return !subject->is_active || subject->is_active(subject->self, point, knob);
}

double subject_expected_seconds(const Subject *subject, const Point *from, const Point *to) {
    return subject->price ? subject->price(subject->self, from, to) : 1;
}
