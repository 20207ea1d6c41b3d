-- Fills and indexes two tables, and then joins, groups and updates them.
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, region INTEGER);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INTEGER, amount INTEGER, day INTEGER);
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000)
INSERT INTO customers SELECT i, 'customer ' || (i * 7919 % 20011), i * 31 % 40 FROM n;
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200000)
INSERT INTO orders SELECT i, 1 + i * 104729 % 20000, i * 613 % 9973, i % 365 FROM n;
CREATE INDEX by_customer ON orders (customer);
CREATE INDEX by_name ON customers (name);
SELECT region, count(*), sum(amount) FROM customers JOIN orders ON customer = customers.id GROUP BY region;
SELECT name, sum(amount) AS total FROM customers JOIN orders ON customer = customers.id
GROUP BY name ORDER BY total DESC, name LIMIT 20;
UPDATE orders SET amount = amount + 1 WHERE day % 3 = 0;
DELETE FROM orders WHERE amount % 7 = 0;
SELECT count(*), sum(amount) FROM orders;
