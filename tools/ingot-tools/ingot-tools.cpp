//===- ingot-tools.cpp - All the tools in one executable ------------------===//

#include "Dispatch.h"

int main(int argc, char **argv) { return ingotToolMain(argc, argv); }
