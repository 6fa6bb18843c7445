#pragma once

// Multiplies two numbers on the device, into an array with static storage.
double multiply_into_global(double a, double x);
