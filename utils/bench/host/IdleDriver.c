//===- IdleDriver.c - A HIP library whose launches cost nothing -----------===//
//
// It is linked to the simulator, which supplies all the other calls. What a run
// takes on it is the runtime's own time.
//
//===----------------------------------------------------------------------===//

static _Thread_local long launches;

int hipModuleLaunchKernel(void) {
  ++launches;
  return 0;
}

int hipGetDevice(int *device) {
  *device = 0;
  return 0;
}

long countLaunches(void) { return launches; }
