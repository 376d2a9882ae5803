#include <vector>

int main(int argc, char **) {
	int *volatile nowhere = nullptr;
	return argc > 1 ? std::vector<char>(1 << 30).at(argc) : *nowhere;
}
