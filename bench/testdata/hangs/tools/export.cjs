// Prints more than a pipe holds.
for (let row = 0; row < 100000; row++) console.log(`${row},socks,2`);
