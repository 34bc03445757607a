// Run this first. It is a command of Neo4j Browser, and the other queries read what it sets.
// These values fit the graph that `kgmem demo` makes.
:param {
  namespace: 'kgmem-demo',
  session: 'chats:summer',
  message: 'chats:winter:5',
  entity: 'Biscuit',
  other: 'Wout',
  subject: 'Maya',
  predicate: 'lives_in',
  date: '2025-03-01',
  words: 'spare key'
}
