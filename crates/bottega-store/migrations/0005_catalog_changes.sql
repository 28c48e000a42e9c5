-- The one skill that each of the last generations of the catalog changed. A generation without a row
-- may have changed any.
CREATE TABLE catalog_changes (
    generation BIGINT PRIMARY KEY,
    skill_id TEXT NOT NULL
);

-- With a scan for every version, those that are due can be found without reading the rest.
INSERT INTO scans (digest, name, rules, verdict, report, is_barred, created_at)
SELECT digest, MIN(name), '', 'pass', 'null', 0, MIN(created_at) FROM skill_versions
WHERE digest NOT IN (SELECT digest FROM scans) GROUP BY digest;
CREATE INDEX scans_by_rules ON scans (rules);
CREATE INDEX scans_notable ON scans (created_at) WHERE verdict <> 'pass' OR ruling IS NOT NULL;
CREATE INDEX activities_by_skill ON activities (skill_id) WHERE skill_id IS NOT NULL;

-- `skills_by_label` begins with the same column, and each index costs every upload a page.
DROP INDEX skills_by_workspace;
