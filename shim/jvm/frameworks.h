#pragma once

// What the JVM's frameworks are, and what to advise where one is on the stack. No line here is about one pool.

#include <string_view>

namespace leasewatch::jvm {

// The runtime and agents that instrument it; generated classes; and the SDKs and frameworks that lease for others.
inline constexpr std::string_view kFrames =
    "plumbing=java. javax. jdk. sun. com.sun. jakarta. kotlin. kotlinx. scala. groovy. org.codehaus.groovy.\n"
    "plumbing=org.apache.groovy. clojure. io.opentelemetry. org.apache.skywalking. net.bytebuddy. datadog.\n"
    "plumbing=com.newrelic. com.nr. co.elastic.apm. com.navercorp.pinpoint. com.dynatrace. com.singularity.\n"
    "plumbing=org.aspectj. net.sf.cglib.\n"
    "generated=*$Proxy *$$Lambda *CGLIB$$ *$auxiliary$ *$accessor$ *$HibernateProxy$ *$$EnhancerByGuice\n"
    "generated=*_ClientProxy. *_Subclass.\n"
    "library=com.aliyun.oss. com.aliyuncs. com.amazonaws. software.amazon. com.qcloud.cos. com.google.api.client.\n"
    "library=com.google.auth. com.google.cloud. com.google.common. com.google.inject. com.azure.\n"
    "library=org.springframework. feign. retrofit2. org.elasticsearch.client. co.elastic.clients.\n"
    "library=org.opensearch.client. org.apache.solr.client. org.glassfish. com.sun.jersey. org.jboss.resteasy.\n"
    "library=org.apache.cxf. org.apache.camel. org.apache.commons. org.apache.hadoop. io.restassured.\n"
    "library=kong.unirest. com.mashape.unirest. io.micrometer. com.codahale.metrics. io.dropwizard. brave.\n"
    "library=io.github.resilience4j. dev.failsafe. net.jodah.failsafe. com.netflix.hystrix. com.netflix.client.\n"
    "library=com.netflix.loadbalancer. rx. io.reactivex. reactor. io.netty. org.hibernate. org.apache.ibatis.\n"
    "library=org.mybatis. org.jooq. org.jdbi. org.eclipse.persistence. com.baomidou. com.p6spy. org.flywaydb.\n"
    "library=liquibase. io.quarkus. io.micronaut. org.apache.maven.wagon. org.apache.catalina. org.apache.coyote.\n"
    "library=org.apache.tomcat. org.eclipse.jetty. io.undertow. org.jetbrains.exposed. com.netflix.zuul.\n"
    "library=com.netflix.niws. com.querydsl. org.jboss.logging. org.slf4j. ch.qos.logback. org.apache.logging.\n"
    "library=com.fasterxml.jackson. tools.jackson. com.google.gson. org.thymeleaf. org.postgresql. com.mysql.\n"
    "library=org.mariadb. org.h2. oracle.jdbc. oracle.net. com.microsoft.sqlserver. net.ttddyy. com.arjuna.\n"
    "library=com.atomikos.\n"
    "network=jdk.internal.net.http. org.springframework.http.client.JdkClientHttpRequest.executeInternal\n"
    "network=org.springframework.http.client.JettyClientHttpRequest. "
    "org.springframework.http.client.ReactorClientHttp\n"
    "task=kotlin.coroutines. kotlinx.coroutines.\n"
    "passes_on=org.springframework.http.client.InterceptingClientHttpRequest\n";

inline constexpr std::string_view kAdvice =
    "scope@org.springframework.transaction.interceptor.TransactionAspectSupport.createTransactionIfNecessary="
    "transaction\n"
    "unnest@org.springframework.transaction.support.AbstractPlatformTransactionManager.triggerAfterCo="
    "an after-commit listener runs before the first connection is returned, and REQUIRES_NEW takes a second. Make the "
    "listener @Async, or give it a DataSource of its own\n"
    "unnest@org.springframework.transaction.support.AbstractPlatformTransactionManager.handleExistingTransaction="
    "the inner transaction is REQUIRES_NEW, which takes a second connection. Start it after the outer transaction has "
    "returned, let it join the outer one, or give it a DataSource of its own\n"
    "return_lease@org.springframework.jdbc.core.JdbcTemplate.queryForStream="
    "close the Stream that queryForStream returns, with try-with-resources, or use query\n"
    "return_lease@org.jooq.impl.ResultQueryTrait.fetchLazy=close jOOQ's Stream or Cursor, with try-with-resources, or "
    "use fetch\n"
    "return_lease@org.springframework.transaction.interceptor.TransactionAspectSupport.createTransactionIfNecessary="
    "close each Connection, Stream or EntityManager that this call opens\n"
    "return_lease@org.springframework.transaction.support.AbstractPlatformTransactionManager.getTransaction="
    "commit or roll back the transaction on every path, or use TransactionTemplate or @Transactional\n"
    "shorten_hold@org.springframework.transaction.interceptor.TransactionAspectSupport.invokeWithinTransaction="
    "move the call out of the transaction\n"
    "shorten_hold@org.springframework.transaction.support.TransactionTemplate.execute=move the call out of the "
    "transaction\n"
    "held_on@org.hibernate.&org.springframework.web.servlet.DispatcherServlet.=make sure that spring.jpa.open-in-view "
    "is "
    "false: while it is true, which is the default, Hibernate keeps the connection until the request ends\n"
    "resume@kotlin.coroutines.=take connections under Dispatchers.IO or behind a Semaphore with as many permits as the "
    "pool has slots, or do not suspend while holding one\n";

}  // namespace leasewatch::jvm
