-- A seeded pseudo-random number for each person, from 0 to 2^31 - 2. Engines differ in their hash functions, so this is
-- plain arithmetic: squaring modulo the prime 2^31 - 1, which cannot overflow 64 bits.
-- Reads: person, study_settings
-- Makes: view person_draw
WITH first_round AS (
    SELECT person_id, s.seed, (abs(person_id % 2147483647) * 48271 + s.seed * 69621 + 1013904223) % 2147483647 AS x
    FROM person
    CROSS JOIN study_settings AS s
),
second_round AS (
    SELECT person_id, (x * x + abs(person_id % 2147483629) * 16807 + seed) % 2147483647 AS x FROM first_round
)
SELECT person_id, (x * x + 12345) % 2147483647 AS draw
FROM second_round
