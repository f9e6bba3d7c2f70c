-- needs: 0.2.0
-- Each run of a job is a task too, so this table grows as fast as the runs.
create index on tasks (status, created_at);
create index on task_anchors (task_id);
