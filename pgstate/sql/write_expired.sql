UPDATE pgweir.stages
SET expired = (SELECT range_agg(tsrange(low, high)) FROM unnest($3::timestamp[], $4::timestamp[]) AS span (low, high)),
    expiries = $5
WHERE job = $1 AND number = $2
