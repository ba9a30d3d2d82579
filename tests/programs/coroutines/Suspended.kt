@file:JvmName("Suspended")

package com.shop

import driver.Stage
import java.util.concurrent.Executors
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.SupervisorJob
import kotlinx.coroutines.asCoroutineDispatcher
import kotlinx.coroutines.delay
import kotlinx.coroutines.launch
import kotlinx.coroutines.sync.Semaphore
import kotlinx.coroutines.sync.withPermit
import org.jetbrains.exposed.sql.Database
import org.jetbrains.exposed.sql.transactions.experimental.newSuspendedTransaction

private suspend fun plain() {
  val connection = Tally.source.connection // site
  connection.use { delay(200) }
}

private suspend fun exposed(database: Database) = newSuspendedTransaction(db = database) {
  exec("SELECT n FROM tally") // exposed
  delay(200)
}

/** Coroutines suspend with a connection, and others block every thread that could resume them. */
fun main(args: Array<String>) {
  val stage = Stage(args)
  Tally.open(stage, 4)
  val database = Database.connect(Tally.source)
  val permits = Semaphore(if (stage.fixed) 4 else Int.MAX_VALUE)
  val scope = CoroutineScope(SupervisorJob() + Executors.newFixedThreadPool(4).asCoroutineDispatcher())
  repeat(16) { scope.launch { permits.withPermit { if (stage.`is`("exposed")) exposed(database) else plain() } } }
  stage.checkpoint()
  System.exit(0)
}
