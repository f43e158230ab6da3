"""From one Python source to machine code for the CPU and the GPU."""
