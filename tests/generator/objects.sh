# shellcheck shell=bash disable=SC2154,SC2034 # generate-offload and random.sh share these
# Programs as in offload.sh, whose arrays belong to objects that functions set up and take down.

grid_setup() {
    local fill='for (int i = 0; i < g->n; i++) g->data[i] = value + i;' length
    choose length n n 'n + 1'
    echo "static int ${p}_setup(Grid *g, int n, word value, int option) {"
    draw 8
    case $drawn in
    0) printf '    %s\n' 'if (!g->data) {' '    g->n = n;' "    g->data = (word *)malloc(($length) * sizeof(word));" '}' ;;
    1) printf '    %s\n' 'free(g->data);' 'g->n = n;' 'g->data = (word *)calloc(n, sizeof(word));' ;;
    2) printf '    %s\n' 'g->n = n - 1;' 'g->data = (word *)malloc(g->n * sizeof(word));' ;;
    *) printf '    %s\n' 'g->n = n;' "g->data = (word *)malloc(($length) * sizeof(word));" ;;
    esac
    echo "    $fill"
    ! chance 15 || echo '    if (option & 2) return 0;'
    ! chance 15 || echo "    if (option & 1) ${p}_step(g);"
    if chance 30; then echo "    return option & 1 ? ${p}_load(g) : 0;"; else echo '    return 0;'; fi
    echo '}'
}

grid_helpers() {
    cat <<END
static void ${p}_step(Grid *g) {
    word *u = g->data;
    int n = g->n;
    if (n < 0)
        return;
$KERNEL map(tofrom: g->data[0:g->n])
    for (int i = 0; i < n; i++)
        u[i] = u[i] * 5 + 1;
}
static word ${p}_total(Grid *g) {
    word sum = 0;
    for (int i = 0; i < g->n; i++)
        sum = sum * 31 + g->data[i];
    return sum;
}
static int ${p}_load(Grid *g) {
    for (int i = 0; i < g->n; i += 2)
        g->data[i] = start + 1000;
    return 0;
}
static void ${p}_add(Grid *to, const word *from) {
    for (int i = 0; i < to->n; i++)
        to->data[i] += from[i];
}
static void ${p}_free(Grid *g) {
    free(g->data);
    g->data = NULL;
}
static int ${p}_run(Grid *g, int steps, int option) {
    for (int t = 0; t < steps; t++) {
        ${p}_step(g);
END
    draw 6
    case $drawn in
    0) echo '        if (option & 2 && g->n > 1) g->data[1] = t;' ;;
    1) echo '        assert(g->n < 1 || seen(g->data[0]));' ;;
    esac
    printf '%s\n' '        if (option & 4 && t == 1)' '            return 1;' '    }' '    return 0;' '}'
    grid_setup
}

grid_statement() {
    local g h action
    choose g a a b
    choose h a b
    choose condition 'option & 1' 'option & 2' 'option & 4' 'n > 40' 1 1
    choose action "${p}_run(&$g, steps, option);" "${p}_step(&$g);" "${p}_load(&$g);" "sum += ${p}_total(&$g);" \
        "${p}_add(&$g, $h.data);" "${p}_setup(&$g, n, 9, option);" "{ ${p}_free(&$g); ${p}_setup(&$g, n, 8, option); }" \
        "for (Grid *g = &a; g; g = g->next) ${p}_step(g);" "for (Grid *g = &a; g; g = g->next) sum += ${p}_total(g);" \
        "{ Grid copy = $g; ${p}_load(&copy); }" "{ word *held = a.data; a.data = b.data; b.data = held; }" \
        "if ($g.n > 0) sum += $g.data[0];"
    line "if ($condition)"
    line "    $action"
}

grid_program() {
    local count depth=1 rounds=0
    grid_helpers
    echo "static void $p(int n, int steps, int option) {"
    line 'Grid b = {NULL, 0, NULL}, a = {NULL, 0, &b};'
    line 'word sum = 0;'
    ! chance 25 || { rounds=1 && open 'for (int round = 0; round <= (option & 3); round++)'; }
    line "${p}_setup(&a, n, start, option);"
    line "${p}_setup(&b, n, 2, option);"
    line "${p}_run(&a, steps, option);"
    draw 4
    for ((count = drawn; count > 0; count--)); do grid_statement; done
    line "printf(\"$p %lu %lu %lu\\n\", sum, ${p}_total(&a), ${p}_total(&b));"
    ! chance 70 || { line "${p}_free(&a);" && line "${p}_free(&b);"; }
    ((!rounds)) || close
    echo '}'
}

# A list on the heap, whose nodes one call allocates.
list_program() {
    grid_helpers
    cat <<END
static void $p(int n, int steps, int option) {
    Grid *first = NULL;
    for (int count = 0; count <= (option & 3); count++) {
        Grid *g = (Grid *)calloc(1, sizeof *g);
        ${p}_setup(g, n, start + count, option);
        g->next = first;
        first = g;
    }
    for (int t = 0; t < steps; t++)
        for (Grid *g = first; g; g = g->next)
            ${p}_step(g);
    for (Grid *g = first; g; g = g->next) {
        ${p}_run(g, steps, option);
        if (g->next)
            ${p}_add(g, g->next->data);
        printf("$p %lu\\n", ${p}_total(g));
    }
}
END
}

class_program() {
    local count depth=1 action
    cat <<END
class ${p}_Field {
  public:
    ${p}_Field(int count, int option) : size(count) {
        cells = new word[size];
        for (int i = 0; i < size; i++)
            cells[i] = start + i;
END
    ! chance 25 || echo '        if (option & 1) step();'
    ! chance 25 || echo '        if (option & 2) set(5);'
    cat <<END
    }
    ~${p}_Field() {
        delete[] cells;
    }
    void step() {
$KERNEL map(cells[0:size])
        for (int i = 0; i < size; i++)
            cells[i] = cells[i] * 7 + 1;
    }
    void set(word value) {
        for (int i = 0; i < size; i += 3)
            cells[i] = value;
    }
    void add(const ${p}_Field &other) {
        for (int i = 0; i < size; i++)
            cells[i] += other.cells[i];
    }
    word total() const {
        word sum = 0;
        for (int i = 0; i < size; i++)
            sum = sum * 31 + cells[i];
        return sum;
    }
    word *data() { return cells; }

  private:
    int size;
    word *cells;
};
static void $p(int n, int steps, int option) {
    ${p}_Field a(n, option), b(n, 0);
    word sum = 0;
END
    open 'for (int t = 0; t < steps; t++)'
    line 'a.step();'
    draw 3
    for ((count = drawn; count > 0; count--)); do
        pick_condition
        choose action 'b.step();' 'a.set(t);' 'sum += a.total();' 'b.add(a);' 'a.add(b);' 'if (n) a.data()[0] = t;' 'break;' \
            "{ ${p}_Field c(n, option); c.step(); a.add(c); }" 'try { a.step(); if (t) throw 1; a.set(1); } catch (int) { sum += a.total(); }'
        line "if ($condition)"
        line "    $action"
    done
    close
    line "printf(\"$p %lu %lu %lu\\n\", sum, a.total(), b.total());"
    echo '}'
}
