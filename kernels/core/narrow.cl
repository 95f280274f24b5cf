/* Floats to levels of the type SAMPLE, as bf_accept_levels() defines them. */
#include "beamflow.cl"

kernel void narrow(BF_IN(in), global SAMPLE *out, long count, float low, float high, float factor, float top)
{
    const long i = get_global_id(0);
    const float least = min(low, high), most = max(low, high);

    if (i >= count)
        return;
    const float given = in[in_view.offset + i], capped = given > most ? most : given;
    const float scaled = ((capped < least ? least : capped) - low) * factor;
    out[i] = (SAMPLE)(scaled > 0 ? min(scaled, top) : 0);
}
