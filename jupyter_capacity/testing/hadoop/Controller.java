import com.google.gson.*;
import java.io.*;
import java.security.PrivilegedExceptionAction;
import java.util.*;
import java.util.concurrent.*;
import org.apache.hadoop.ha.HAServiceProtocol;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.ipc.RPC;
import org.apache.hadoop.security.*;
import org.apache.hadoop.yarn.api.*;
import org.apache.hadoop.yarn.api.protocolrecords.*;
import org.apache.hadoop.yarn.api.records.*;
import org.apache.hadoop.yarn.client.*;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.exceptions.*;
import org.apache.hadoop.yarn.server.api.ResourceManagerAdministrationProtocol;
import org.apache.hadoop.yarn.server.api.protocolrecords.*;
import org.apache.kerby.kerberos.kerb.server.*;

/**
 * Steers the test cluster over Hadoop's RPC, so that it works however the web port is secured.
 *
 * <p>It also acts as every application's master. The real master container only hands over its
 * token and sleeps, which saves starting a JVM for each application. And it hosts the KDC.
 */
public class Controller {
  static final String GPU = "yarn.io/gpu";
  static final int ATTEMPTS = 2;
  static final long STRANDED_MS = 10_000;
  static final YarnConfiguration conf = new YarnConfiguration();
  static final Map<String, ApplicationClientProtocol> clients = new HashMap<>();
  static final Map<String, Master> masters = new ConcurrentHashMap<>();
  static ApplicationClientProtocol yarn;
  static ResourceManagerAdministrationProtocol admin;
  static SimpleKdcServer kdc;

  public static void main(String[] arguments) throws Exception {
    PrintStream replies = System.out;
    System.setOut(System.err);
    conf.setLong(YarnConfiguration.RESOURCEMANAGER_CONNECT_MAX_WAIT_MS, 1000);
    Executors.newSingleThreadScheduledExecutor()
        .scheduleWithFixedDelay(
            () -> masters.values().forEach(Master::tick), 0, 50, TimeUnit.MILLISECONDS);
    Gson json = new GsonBuilder().serializeNulls().create();
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = requests.readLine()) != null; ) {
      Request request = json.fromJson(line, Request.class);
      Map<String, Object> reply = new HashMap<>(Map.of("call", request.call));
      try {
        reply.put("result", run(request));
      } catch (Exception error) {
        reply.put("error", summary(error));
      }
      replies.write(json.toJson(reply).getBytes("UTF-8"));
      replies.println();
    }
    System.exit(0);
  }

  /** Each command sets the fields that it needs. */
  static class Request {
    int call, executors, port;
    boolean active;
    String command, id, user, name, queue, partition, label, path;
    long[] size, driver, executor;
    Set<String> tags;
    List<String> principals;
    Map<String, Boolean> labels;
  }

  static Object run(Request request) throws Exception {
    String id = request.id;
    switch (request.command) {
      case "submit" -> { return submit(request); }
      case "report" -> { return report(id); }
      case "list applications" -> { return applications(request.queue); }
      case "list access" -> { return access(request.user); }
      case "list nodes" -> { return nodes(); }
      case "start the KDC" -> startKdc(request);
      case "issue a ticket" -> issueTicket(request.user, new File(request.path));
      case "connect" -> {
        yarn = ClientRMProxy.createRMProxy(conf, ApplicationClientProtocol.class);
        admin = ClientRMProxy.createRMProxy(conf, ResourceManagerAdministrationProtocol.class);
      }
      case "kill" -> kill(id);
      case "refresh queues" -> admin.refreshQueues(RefreshQueuesRequest.newInstance());
      case "set labels" -> setLabels(request.labels);
      case "label node" -> labelNode(NodeId.fromString(id), request.label);
      case "resize node" -> resizeNode(NodeId.fromString(id), resource(request.size));
      case "switch" -> switchRole(id, request.active);
      default -> throw new IllegalArgumentException(request.command);
    }
    return true;
  }

  /** Writes the daemons' keytab, and logs in as the first of its principals. */
  static void startKdc(Request request) throws Exception {
    String krb5Conf = System.getProperty("java.security.krb5.conf");
    kdc = new SimpleKdcServer();
    kdc.setWorkDir(new File("."));
    kdc.setKdcRealm(request.name);
    kdc.setKdcHost("127.0.0.1");
    kdc.setKdcTcpPort(request.port);
    kdc.setAllowUdp(false);
    kdc.init();
    kdc.start();
    System.setProperty("java.security.krb5.conf", krb5Conf); // Kerby has put its own there.
    kdc.createAndExportPrincipals(
        new File(request.path), request.principals.toArray(String[]::new));
    UserGroupInformation.loginUserFromKeytab(request.principals.get(0), request.path);
  }

  static void issueTicket(String user, File cache) throws Exception {
    String principal = user + "@" + kdc.getKdcSetting().getKdcRealm();
    String password = UUID.randomUUID().toString();
    kdc.createPrincipal(principal, password);
    kdc.getKrbClient().storeTicket(kdc.getKrbClient().requestTgt(principal, password), cache);
  }

  static ApplicationClientProtocol clientOf(String user) throws Exception {
    if (!clients.containsKey(user)) {
      UserGroupInformation identity =
          UserGroupInformation.createProxyUser(user, UserGroupInformation.getLoginUser());
      clients.put(user, connect(identity, ApplicationClientProtocol.class));
    }
    return clients.get(user);
  }

  static Object access(String user) throws Exception {
    Map<String, Boolean> admits = new HashMap<>();
    var reply = clientOf(user).getQueueUserAcls(GetQueueUserAclsInfoRequest.newInstance());
    for (QueueUserACLInfo queue : reply.getUserAclsInfoList()) {
      admits.put(queue.getQueueName(), !queue.getUserAcls().isEmpty());
    }
    return admits;
  }

  static Object submit(Request request) throws Exception {
    ApplicationId id =
        yarn.getNewApplication(GetNewApplicationRequest.newInstance()).getApplicationId();
    Master master = new Master(id, request);
    String command =
        "cp \"$HADOOP_TOKEN_FILE_LOCATION\" \"$TOKEN.part\" && mv \"$TOKEN.part\" \"$TOKEN\""
            + " && exec sleep 86400";
    ContainerLaunchContext launch =
        ContainerLaunchContext.newInstance(
            null, Map.of("TOKEN", master.tokenFile.getAbsolutePath()),
            List.of(command.replace("\"", "\\\"")), null, null, null);
    ApplicationSubmissionContext context =
        ApplicationSubmissionContext.newInstance(
            id, request.name, request.queue,
            Priority.newInstance(0), launch, false, true, ATTEMPTS, null, "YARN");
    context.setAMContainerResourceRequests(List.of(master.ask(request.driver, 1)));
    context.setApplicationTags(request.tags);
    try {
      clientOf(request.user).submitApplication(SubmitApplicationRequest.newInstance(context));
    } catch (YarnException rejection) {
      return Map.of("id", id.toString(), "rejection", summary(rejection));
    }
    masters.put(id.toString(), master);
    return Map.of("id", id.toString());
  }

  static Object report(String id) throws Exception {
    ApplicationId application = ApplicationId.fromString(id);
    Master master = masters.get(id);
    Map<String, Object> reply = new HashMap<>(master == null ? Map.of() : master.progress());
    ApplicationReport report;
    List<ApplicationAttemptReport> attempts;
    try {
      report = yarn.getApplicationReport(GetApplicationReportRequest.newInstance(application))
          .getApplicationReport();
      attempts = yarn.getApplicationAttempts(GetApplicationAttemptsRequest.newInstance(application))
          .getApplicationAttemptList();
    } catch (ApplicationNotFoundException forgotten) {
      return null;
    }
    ApplicationResourceUsageReport usage = report.getApplicationResourceUsageReport();
    reply.put("state", report.getYarnApplicationState());
    reply.put("diagnostics", report.getDiagnostics());
    reply.put("attempts", attempts.stream().map(each -> each.getDiagnostics()).toList());
    boolean scheduled = attempts.stream().anyMatch(
        each -> each.getYarnApplicationAttemptState() == YarnApplicationAttemptState.SCHEDULED);
    int containers = usage == null ? 0 : usage.getNumUsedContainers();
    if (master != null && master.isStranded(scheduled && containers > 0)) {
      yarn.failApplicationAttempt(
          FailApplicationAttemptRequest.newInstance(report.getCurrentApplicationAttemptId()));
    }
    reply.put("scheduled", scheduled);
    reply.put("containers", containers);
    reply.put("allocated", usage == null ? null : numbers(usage.getUsedResources()));
    return reply;
  }

  /** Those that have not ended, and those that the scheduler has yet to let go of. */
  static Object applications(String queue) throws Exception {
    EnumSet<YarnApplicationState> live =
        EnumSet.range(YarnApplicationState.NEW, YarnApplicationState.RUNNING);
    List<ApplicationReport> reports = new ArrayList<>(
        yarn.getApplications(GetApplicationsRequest.newInstance(live)).getApplicationList());
    reports.addAll(
        yarn.getQueueInfo(GetQueueInfoRequest.newInstance(queue, true, false, false))
            .getQueueInfo().getApplications());
    return reports.stream().map(each -> each.getApplicationId().toString()).distinct().toList();
  }

  static void kill(String id) throws Exception {
    if (masters.containsKey(id)) masters.get(id).disconnect();
    try {
      yarn.forceKillApplication(KillApplicationRequest.newInstance(ApplicationId.fromString(id)));
    } catch (ApplicationNotFoundException forgotten) {
      masters.remove(id);
    }
  }

  static Object nodes() throws Exception {
    Map<Integer, Object> byPort = new HashMap<>();
    GetClusterNodesRequest running =
        GetClusterNodesRequest.newInstance(EnumSet.of(NodeState.RUNNING));
    for (NodeReport node : yarn.getClusterNodes(running).getNodeReports()) {
      byPort.put(node.getNodeId().getPort(), Map.of(
          "id", node.getNodeId().toString(),
          "label", String.join("", node.getNodeLabels()),
          "size", numbers(node.getCapability())));
    }
    return byPort;
  }

  static void setLabels(Map<String, Boolean> exclusivity) throws Exception {
    List<NodeLabel> wanted = new ArrayList<>();
    exclusivity.forEach((name, exclusive) -> wanted.add(NodeLabel.newInstance(name, exclusive)));
    Set<String> unwanted = new HashSet<>();
    for (NodeLabel label :
        yarn.getClusterNodeLabels(GetClusterNodeLabelsRequest.newInstance()).getNodeLabelList()) {
      if (!wanted.remove(label)) unwanted.add(label.getName());
    }
    if (!unwanted.isEmpty()) {
      admin.removeFromClusterNodeLabels(RemoveFromClusterNodeLabelsRequest.newInstance(unwanted));
    }
    if (!wanted.isEmpty()) {
      admin.addToClusterNodeLabels(AddToClusterNodeLabelsRequest.newInstance(wanted));
    }
  }

  static void labelNode(NodeId node, String label) throws Exception {
    Set<String> labels = label.isEmpty() ? Set.of() : Set.of(label);
    admin.replaceLabelsOnNode(ReplaceLabelsOnNodeRequest.newInstance(Map.of(node, labels)));
  }

  static void resizeNode(NodeId node, Resource size) throws Exception {
    admin.updateNodeResource(
        UpdateNodeResourceRequest.newInstance(Map.of(node, ResourceOption.newInstance(size, -1))));
  }

  static void switchRole(String resourceManager, boolean active) throws Exception {
    YarnConfiguration own = new YarnConfiguration(conf);
    own.set(YarnConfiguration.RM_HA_ID, resourceManager);
    own.set("hadoop.security.service.user.name.key", own.get(YarnConfiguration.RM_PRINCIPAL, ""));
    HAServiceProtocol target = new RMHAServiceTarget(own).getProxy(own, 120_000);
    var byUser = new HAServiceProtocol.StateChangeRequestInfo(
        HAServiceProtocol.RequestSource.REQUEST_BY_USER);
    try {
      if (active) target.transitionToActive(byUser);
      else target.transitionToStandby(byUser);
    } finally {
      RPC.stopProxy(target);
    }
  }

  static <T> T connect(UserGroupInformation identity, Class<T> protocol) throws Exception {
    return identity.doAs(
        (PrivilegedExceptionAction<T>) () -> ClientRMProxy.createRMProxy(conf, protocol));
  }

  static Resource resource(long[] size) {
    Resource resource = Resource.newInstance(size[0], (int) size[1]);
    resource.setResourceValue(GPU, size[2]);
    return resource;
  }

  static List<Number> numbers(Resource size) {
    return List.of(size.getMemorySize(), size.getVirtualCores(), size.getResourceValue(GPU));
  }

  static String summary(Exception error) {
    return String.valueOf(error.getMessage()).replaceAll("\n\t.*", "").strip();
  }

  /** Asks for an application's executors, and holds them without launching anything. */
  static class Master {
    final Request request;
    final File tokenFile;
    ApplicationMasterProtocol scheduler;
    boolean asked;
    int responseId;
    int preempted;
    long nextHeartbeat;
    long unclaimedSince;
    String rejection = "";

    Master(ApplicationId id, Request request) {
      this.request = request;
      tokenFile = new File(id + ".token");
    }

    ResourceRequest ask(long[] size, int count) {
      return ResourceRequest.newInstance(
          Priority.newInstance(1), ResourceRequest.ANY, resource(size), count, true,
          request.partition);
    }

    synchronized Map<String, Object> progress() {
      nextHeartbeat = 0;
      tick();
      return Map.of("asked", asked, "preempted", preempted, "rejection", rejection);
    }

    /**
     * YARN loses a driver's container if it is granted during the very call that asks for it, and
     * the attempt then waits for ever. That call is slow on a ResourceManager that has just started.
     */
    synchronized boolean isStranded(boolean hasUnclaimedContainer) {
      long now = System.currentTimeMillis();
      boolean stranded =
          hasUnclaimedContainer && unclaimedSince > 0 && now - unclaimedSince > STRANDED_MS;
      if (!hasUnclaimedContainer || stranded) unclaimedSince = 0;
      else if (unclaimedSince == 0) unclaimedSince = now;
      return stranded;
    }

    synchronized void disconnect() {
      if (scheduler != null) RPC.stopProxy(scheduler);
      scheduler = null;
      asked = false;
    }

    synchronized void tick() {
      try {
        if (tokenFile.exists()) takeToken();
        if (scheduler == null || System.currentTimeMillis() < nextHeartbeat) return;
        nextHeartbeat = System.currentTimeMillis() + 1000;
        if (asked) heartbeat(List.of());
        else register();
      } catch (ApplicationMasterNotRegisteredException restarted) {
        asked = false;
      } catch (ApplicationAttemptNotFoundException
          | org.apache.hadoop.security.token.SecretManager.InvalidToken ended) {
        disconnect();
      } catch (Exception unreachable) {
        System.err.println(tokenFile + ": " + summary(unreachable));
      }
    }

    void takeToken() throws Exception {
      disconnect();
      UserGroupInformation identity = UserGroupInformation.createRemoteUser(tokenFile.getName());
      for (var token : Credentials.readTokenStorageFile(tokenFile, conf).getAllTokens()) {
        identity.addToken(new Text(token.getKind()), token);
      }
      tokenFile.delete();
      scheduler = connect(identity, ApplicationMasterProtocol.class);
      nextHeartbeat = 0;
    }

    void register() throws Exception {
      scheduler.registerApplicationMaster(RegisterApplicationMasterRequest.newInstance("", -1, ""));
      asked = true;
      responseId = 0;
      int executors = request.executors;
      try {
        heartbeat(executors == 0 ? List.of() : List.of(ask(request.executor, executors)));
      } catch (InvalidResourceRequestException refused) {
        rejection = summary(refused);
      }
    }

    void heartbeat(List<ResourceRequest> asks) throws Exception {
      AllocateResponse response =
          scheduler.allocate(AllocateRequest.newInstance(responseId, 0, asks, List.of(), null));
      responseId = response.getResponseId();
      for (ContainerStatus container : response.getCompletedContainersStatuses()) {
        if (container.getExitStatus() == ContainerExitStatus.PREEMPTED) preempted++;
      }
    }
  }
}
