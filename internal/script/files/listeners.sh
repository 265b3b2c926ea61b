# shellcheck shell=sh
# Prints the kernel's line for each TCP socket that listens.
grep -h ':0000 0A ' /proc/net/tcp* || [ $? = 1 ]
