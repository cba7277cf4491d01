/* The library of calls.cc. */
int weigh(int grams)
{
    return grams * 3 + 1;
}
