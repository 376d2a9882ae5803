#include "scenario.h"

static struct {
	const char *name;
	void (*run)(char **args);
} scenarios[128];
static size_t count;

void register_scenario(const char *name, void (*run)(char **args)) {
	if (count == sizeof scenarios / sizeof *scenarios)
		abort();
	scenarios[count].name = name;
	scenarios[count++].run = run;
}

long checked(long result, const char *call) {
	if (result == -1) {
		perror(call);
		_exit(99);
	}
	return result;
}

// leaf LABEL CREATOR: the program that exec_leaf executes.
SCENARIO(leaf) {
	creator = atoi(args[1]);
	finish(args[0], 0);
}

int main(int argc, char **argv) {
	for (size_t i = 0; argc > 1 && i < count; i++) {
		if (strcmp(argv[1], scenarios[i].name) == 0) {
			scenarios[i].run(argv + 2);
			wait_for_children();
			finish("root", 0);
		}
	}
	fputs("usage: scenario NAME [ARGUMENT...], where NAME is one of:\n", stderr);
	for (size_t i = 0; i < count; i++)
		fprintf(stderr, "  %s\n", scenarios[i].name);
	return 2;
}
