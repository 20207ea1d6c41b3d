// An object's array is copied by each of its methods, for as long as it lives.
#include <cstdio>

class Field {
  public:
    explicit Field(int count) : size(count) {
        cells = new double[size];
        for (int i = 0; i < size; i++)
            cells[i] = i % 7;
    }
    ~Field() {
        delete[] cells; // the end of its life
    }
    void scale(double factor) {
#pragma omp target teams distribute parallel for map(cells[0 : size])
        for (int i = 0; i < size; i++)
            cells[i] *= factor;
    }
    void shift(double offset) {
#pragma omp target teams distribute parallel for map(cells[0 : size])
        for (int i = 0; i < size; i++)
            cells[i] += offset;
    }
    double sum() const {
        double total = 0;
        for (int i = 0; i < size; i++)
            total += cells[i];
        return total;
    }

  private:
    int size;
    double *cells;
};

int main() {
    Field field(1 << 16);
    for (int round = 0; round < 40; round++) {
        field.scale(0.5);
        field.shift(round);
    }
    std::printf("%.3f\n", field.sum());
    return 0;
}
