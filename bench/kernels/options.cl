float below(float x) {
    return 0.5f * erfc(-x * M_SQRT1_2_F);
}

/* Black and Scholes' price of a call, struck at 1, with a rate of 0.02 and a volatility of 0.3. */
kernel void options(int n, global const float2 *terms, global float *prices) {
    int i = get_global_id(0);
    if (i >= n)
        return;
    float spot = terms[i].x, years = terms[i].y, spread = 0.3f * sqrt(years);
    float d = (log(spot) + 0.065f * years) / spread;
    prices[i] = spot * below(d) - exp(-0.02f * years) * below(d - spread);
}
