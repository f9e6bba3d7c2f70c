-- needs: 0.2.0
-- 0.1.0 promised never to prune a run, so the runs that are here already stay, however routine they were.
alter table runs add column is_prunable boolean not null default false;
alter table runs alter column is_prunable set default true;
